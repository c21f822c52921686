package multikueueprofile

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "FailureMirrored", Topic: Status, Level: Core,
		Promise: "A Job that fails on its spoke is Failed on the hub, and gives back its quota.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Prepare: func(l *lane.Lane) { l.Job.Spec.BackoffLimit = new(int32(0)) },
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.EndPods(ctx, l.Start(ctx), 1)
				l.Expect(ctx, "the hub's Job is Failed", func() bool { return l.Hub.Job().Has(batchv1.JobFailed) && l.Hub.Job().Status.Failed == 1 })
				l.Expect(ctx, "the hub's Workload has finished", func() bool { return l.Hub.Workload().Exists() && !l.Hub.Workload().HasQuota() })
			},
		},
	})
}
