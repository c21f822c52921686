package multikueueprofile

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "RunningStatusMirrored", Topic: Status, Level: Core,
		Promise: "The hub's Job shows the pods that run on its spoke.",
		Source:  kep("multikueue-workload-controller"),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Await(ctx, "a spoke to run the Job", l.Started)
				l.Expect(ctx, "the hub's Job has a start time, and one active and ready pod", func() bool {
					status := l.Hub.Job().Status
					return status.StartTime != nil && status.Active == 1 && ptr.Deref(status.Ready, 0) == 1
				})
			},
		},
	})
}
