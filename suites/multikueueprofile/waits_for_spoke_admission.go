package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "WaitsForSpokeAdmission", Topic: Dispatch, Level: Extended,
		Promise: "A spoke wins by admitting a Workload, and not by reserving quota for it.",
		Source:  kep("multikueue-workload-controller"),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnNoSpoke},
			Prepare: func(l *lane.Lane) { l.A.AddManualCheck() },
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				allow := l.Forbid("the hub chose a spoke that had only reserved quota", func() bool { return l.A.Job().Exists() || !l.B.Workload().Exists() })
				l.GiveQuota(ctx, l.A)
				l.Await(ctx, "quota on a spoke", func() bool { return l.A.Workload().HasQuota() })
				l.Settle(ctx)
				allow()
				l.Approve(ctx, l.A)
				l.Expect(ctx, "the Job runs once that spoke has admitted it", l.RunningOn(l.A))
			},
		},
	})
}
