package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "HubPreemptionStopsCopy", Topic: Eviction, Level: Core,
		Promise: "A Job that is preempted on the hub stops on its spoke, and gives up its quota.",
		Source:  pull(8151),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.OwnQueues},
			Prepare: func(l *lane.Lane) { l.Hub.AddPreemptor() },
			Steps:   preemptOnHub,
		},
	})
}

func preemptOnHub(ctx context.Context, l *lane.Lane) {
	l.Start(ctx)
	reserved := l.Seen(func() bool { return l.Hub.Preemptor().HasQuota() })
	l.Preempt(ctx, l.Hub)
	l.Await(ctx, "the preemption", func() bool { return l.Hub.Workload().Evictions() > 0 })
	l.Expect(ctx, "the Job's pod stops, and the other work gets the hub's quota", func() bool { return reserved() && stopped(l) })
}
