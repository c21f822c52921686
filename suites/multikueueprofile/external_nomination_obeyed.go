package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ExternalNominationObeyed", Topic: Dispatch, Level: Extended,
		Promise: "With an external dispatcher, only the spokes that it nominates have a copy.",
		Source:  kep("multikueue-dispatcher-api"),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnNoSpoke, Dispatcher: lane.External},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Await(ctx, "quota on the hub", func() bool { return l.Hub.Workload().HasQuota() })
				l.Settle(ctx)
				l.ExpectNow("no spoke has a copy before a nomination", l.Copies() == 0)
				for _, spoke := range []*lane.Site{l.A, l.B} {
					l.Nominate(ctx, spoke)
					l.Expect(ctx, "only the nominated spoke has a copy", func() bool { return l.Copies() == 1 && spoke.Workload().Exists() })
				}
				l.GiveQuota(ctx, l.B)
				l.Expect(ctx, "the Job runs on the nominated spoke", l.RunningOn(l.B))
			},
		},
	})
}
