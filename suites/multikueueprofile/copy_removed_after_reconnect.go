package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "CopyRemovedAfterReconnect", Topic: Deletion, Level: Disruptive,
		Promise: "A copy on a spoke that was cut off while the Job finished elsewhere is removed when the spoke returns.",
		Source:  pull(11515),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnNoSpoke},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				l.Cut(ctx, l.B)
				l.GiveQuota(ctx, l.A)
				l.Await(ctx, "the Job to run", l.RunningOn(l.A))
				l.EndPods(ctx, l.A, 0)
				l.Await(ctx, "the hub to finish the Job, and clean up", func() bool { return l.Complete() && l.A.Empty() })
				l.Restore(ctx, l.B)
				l.Expect(ctx, "the returned spoke has no copy", l.B.Empty)
			},
		},
	})
}
