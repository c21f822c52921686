package multikueueprofile

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "PriorityChangePropagates", Topic: Eviction, Level: Extended,
		Promise: "A new priority class on the hub's Job reaches the copies that wait on the spokes.",
		Source:  pull(8464),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnNoSpoke},
			Prepare: func(l *lane.Lane) {
				l.Job.Labels[kueueconstants.WorkloadPriorityClassLabel] = l.Env.Name + "-low"
				l.Add(l.Hub,
					&kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: l.Env.Name + "-low"}, Value: 100},
					&kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: l.Env.Name + "-high"}, Value: 200})
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				lane.Edit(ctx, l.Hub, "give the Job a higher priority class", l.Job, func(job *batchv1.Job) {
					job.Labels[kueueconstants.WorkloadPriorityClassLabel] = l.Env.Name + "-high"
				})
				l.Expect(ctx, "each spoke's copy has the new priority", func() bool {
					return len(l.SpokesWhere(func(s *lane.Site) bool { return ptr.Deref(s.Workload().Spec.Priority, 0) == 200 })) == len(l.Spokes)
				})
			},
		},
	})
}
