package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "FinishedCopiesRemoved", Topic: Deletion, Level: Core,
		Promise: "Once a Job has finished, its copies are removed from the spoke.",
		Source:  concepts + "#job-flow",
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.EndPods(ctx, l.Start(ctx), 0)
				l.Await(ctx, "the hub's Job to finish", l.Complete)
				l.Expect(ctx, "no spoke has a Workload, Job or pod", l.SpokesEmpty)
			},
		},
	})
}
