package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "HubRestartKeepsJob", Topic: LostSpokes, Level: Disruptive,
		Promise: "A restart of the hub's Kueue does not restart a running Job.",
		Alone:   true,
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Restarts},
			Steps: func(ctx context.Context, l *lane.Lane) {
				host := l.Start(ctx)
				l.Forbid("the Job was evicted, or got a second pod", func() bool { return l.Hub.Workload().Evictions() > 0 || len(l.A.Pods())+len(l.B.Pods()) > 1 })
				l.RestartKueue(ctx, l.Hub)
				l.EndPods(ctx, host, 0)
				l.Expect(ctx, "the hub's Job is Complete after one run", l.Complete)
			},
		},
	})
}
