package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func init() {
	register(Behaviour{
		Name: "RunAdmittedWhileCutFinishes", Topic: LostSpokes, Level: Disruptive,
		Promise: "A PipelineRun that a spoke admits while it is cut off finishes on the hub when the spoke returns.",
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.PipelineRuns, Quota: lane.OnlyOnA, Dispatcher: upstream.AllAtOnce},
			Prepare: func(l *lane.Lane) { l.A.AddManualCheck() },
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.SubmitRun(ctx)
				admitWhileCut(ctx, l)
				l.Expect(ctx, "the hub's run succeeds", func() bool { return l.Hub.Run().IsSuccessful() })
			},
		},
	})
}
