package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "DeactivationStopsCopy", Topic: Eviction, Level: Extended,
		Promise: "A Workload that is deactivated on the hub has no pods, and runs again when it is reactivated.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.SetActive(ctx, false)
				l.Expect(ctx, stops, func() bool { return stopped(l) })
				l.SetActive(ctx, true)
				l.Expect(ctx, "the Job runs again", l.Running)
			},
		},
	})
}
