package multikueueprofile

import (
	"context"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "RepeatedEvictionReadmits", Topic: Eviction, Level: Extended,
		Promise: "A Job is admitted again after each of several evictions by its spokes.",
		Source:  pull(11472),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.TwoSpokes},
			Steps: func(ctx context.Context, l *lane.Lane) {
				host := l.Start(ctx)
				for range 3 {
					before := l.Hub.Workload().Evictions()
					l.StopQueue(ctx, host, kueue.HoldAndDrain)
					l.Expect(ctx, "the Job runs on another spoke", func() bool { return l.Running() && !host.Runs() && l.Hub.Workload().Evictions() > before })
					l.StopQueue(ctx, host, kueue.None)
					host = l.Host()
				}
			},
		},
	})
}
