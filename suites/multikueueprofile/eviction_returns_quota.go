package multikueueprofile

import (
	"context"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "EvictionReturnsQuota", Topic: Eviction, Level: Disruptive,
		Promise: "A Job that is evicted because its spoke is lost gives back its quota on the hub.",
		Bug:     "evicted-job-keeps-quota", UpstreamReport: issue(15380),
		Control: &Control{Name: "a Job that is evicted while its spoke is connected", Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA}, Prepare: func(l *lane.Lane) { l.Hub.AddPreemptor() }, Steps: preemptOnHub,
		}},
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.WorkerLostTimeout, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.Cut(ctx, l.A)
				l.AwaitAfter(ctx, l.WorkerLostTimeout(), "the eviction", func() bool { return l.Hub.Workload().Evictions() > 0 })
				l.Settle(ctx)
				// A Workload that has given back its quota is queued again, and may have it again by now.
				l.Expect(ctx, "the evicted Workload gives back its quota", func() bool { return !l.Hub.Workload().HasQuota() || !l.Hub.Workload().Is(kueue.WorkloadEvicted) })
			},
		},
	})
}
