package multikueueprofile

import (
	"context"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "SpokeEvictionRequeues", Topic: Eviction, Level: Core,
		Promise: "A Job that its spoke evicts is queued again on the hub, and runs elsewhere.",
		Source:  pull(10340),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.TwoSpokes},
			Steps: func(ctx context.Context, l *lane.Lane) {
				host := l.Start(ctx)
				evicted := l.Seen(func() bool { return host.Workload().Evictions() > 0 })
				l.StopQueue(ctx, host, kueue.HoldAndDrain)
				l.Await(ctx, "the spoke to evict the Workload", evicted)
				l.Expect(ctx, "the Job runs on another spoke", func() bool { return l.Running() && !host.Runs() && l.Hub.Workload().Evictions() > 0 })
			},
		},
	})
}
