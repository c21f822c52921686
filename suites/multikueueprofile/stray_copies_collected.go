package multikueueprofile

import (
	"context"
	"time"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "StrayCopiesCollected", Topic: Deletion, Level: Extended,
		Promise: "The garbage collector removes a spoke's Workload that has this hub's label and no original, and no other.",
		Source:  kep("garbage-collector"),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.GarbageCollection},
			Prepare: func(l *lane.Lane) {
				sentBy := func(origin, name string) *kueue.Workload {
					workload := l.NewWorkload(name)
					// In no queue, it takes nobody's quota.
					workload.Labels, workload.Spec.QueueName = map[string]string{kueue.MultiKueueOriginLabel: origin}, "none"
					return workload
				}
				l.Add(l.A, sentBy(l.Env.Name, "foreign"))
				l.Extra = sentBy(l.Kueue.MultiKueue.Origin, "stray")
				l.Env.Add(l.A.Cluster, l.Extra)
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Await(ctx, "another hub's Workload", func() bool { return l.A.WorkloadNamed("foreign").Exists() })
				l.Forbid("another hub's Workload was deleted", func() bool { return !l.A.WorkloadNamed("foreign").Exists() })
				created := l.Seen(func() bool { return l.A.WorkloadNamed("stray").Exists() })
				l.Do("create a Workload on a spoke, with this hub's label", func() error { return l.Env.Create(ctx, l.Extra) })
				l.ExpectAfter(ctx, l.Kueue.MultiKueue.GCInterval.Duration, "the stray Workload is deleted", func() bool { return created() && !l.A.WorkloadNamed("stray").Exists() })
				l.Quiet(ctx, 2*time.Second)
			},
		},
	})
}
