package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "LostSpokeJobMoves", Topic: LostSpokes, Level: Disruptive,
		Promise: "A Job whose spoke is lost for longer than workerLostTimeout runs on another.",
		Source:  kep("multikueue-workload-controller"),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.WorkerLostTimeout, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.GiveQuota(ctx, l.B)
				l.Cut(ctx, l.A)
				l.ExpectAfter(ctx, l.WorkerLostTimeout(), "the Job runs on the other spoke", l.RunningOn(l.B))
			},
		},
	})
}
