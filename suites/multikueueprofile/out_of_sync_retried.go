package multikueueprofile

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "OutOfSyncRetried", Topic: Status, Level: Extended,
		Promise: "A Workload whose Job has been changed on the spoke is retried, and not taken for finished.",
		Source:  pull(13087),
		Test: lane.Test{
			Prepare: func(l *lane.Lane) { l.Job.Spec.Completions = new(int32(2)) },
			Steps: func(ctx context.Context, l *lane.Lane) {
				host := l.Start(ctx)
				l.Forbid("the hub's Workload was finished, though its Job was not", func() bool { return l.Hub.Workload().Is(kueue.WorkloadFinished) })
				outOfSync := l.Seen(func() bool {
					return host.Workload().Reason(kueue.WorkloadFinished) == kueue.WorkloadFinishedReasonOutOfSync
				})
				lane.Edit(ctx, host, "raise the parallelism of the spoke's Job", host.Job().Job, func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(2)) })
				l.Await(ctx, "the spoke to find its Workload out of sync", outOfSync)
				l.Expect(ctx, "the hub evicts the Workload to try again", func() bool { return l.Hub.Workload().Evictions() > 0 })
			},
		},
	})
}
