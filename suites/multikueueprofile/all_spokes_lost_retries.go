package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "AllSpokesLostRetries", Topic: LostSpokes, Level: Disruptive,
		Promise: "A Job is evicted after workerLostTimeout even if the hub reaches no spoke at all.",
		Source:  pull(11559),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.WorkerLostTimeout},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.Cut(ctx, l.Spokes...)
				l.ExpectAfter(ctx, l.WorkerLostTimeout(), "the hub evicts the Workload", func() bool { return l.Hub.Workload().Evictions() > 0 })
			},
		},
	})
}
