package multikueueprofile

import (
	"context"
	"sync/atomic"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/link"
)

func init() {
	register(Behaviour{
		Name: "OutOfSyncRetried", Topic: Status, Level: Extended,
		Promise: "A Workload whose Job has been changed on the spoke is retried, and not taken for finished.",
		Source:  pull(13087),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA},
			Prepare: func(l *lane.Lane) { l.Job.Spec.Completions = new(int32(2)) },
			Steps: func(ctx context.Context, l *lane.Lane) {
				// The change comes before the hub has seen the Job start, as that of a spoke's own webhook would.
				var changed atomic.Bool
				l.Intercept(func(ctx context.Context, spoke *lane.Site, request link.Request, after bool) {
					if after && request == (link.Request{Verb: "create", Resource: "jobs", FromKueue: true}) && !changed.Swap(true) {
						sent := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: l.Env.Name, Name: lane.Name}}
						lane.Edit(ctx, spoke, "raise the parallelism of the spoke's Job", sent, func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(2)) })
						l.Await(ctx, "the spoke to find its Workload out of sync, and to stop the Job", func() bool {
							return spoke.Workload().Reason(kueue.WorkloadFinished) == kueue.WorkloadFinishedReasonOutOfSync && spoke.Job().Suspended()
						})
					}
				})
				l.Forbid("the hub's Workload was finished, though its Job was not", func() bool { return l.Hub.Workload().Is(kueue.WorkloadFinished) })
				l.Submit(ctx)
				l.Await(ctx, "MultiKueue to create the Job on a spoke", changed.Load)
				l.Expect(ctx, "the hub evicts the Workload to try again", func() bool { return l.Hub.Workload().Evictions() > 0 })
			},
		},
	})
}
