package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "SuccessMirrored", Topic: Status, Level: Core,
		Promise: "A Job that succeeds on its spoke is Complete on the hub, and gives back its quota.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.EndPods(ctx, l.Start(ctx), 0)
				l.Expect(ctx, "the hub's Job is Complete", func() bool { return l.Complete() && l.Hub.Job().Status.Succeeded == 1 })
				l.Expect(ctx, "the hub's Workload has finished", func() bool { return l.Hub.Workload().Exists() && !l.Hub.Workload().HasQuota() })
			},
		},
	})
}
