package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "HubQuotaGatesDispatch", Topic: Dispatch, Level: Core,
		Promise: "No spoke gets a copy of a Workload until it has quota on the hub.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.NotOnHub},
			Steps: func(ctx context.Context, l *lane.Lane) {
				allow := l.Forbid("a spoke got a copy while the hub had no quota", func() bool { return l.Copies() > 0 })
				l.Submit(ctx)
				l.Await(ctx, "the hub to find no quota", func() bool { return l.Hub.Workload().LacksQuota() })
				l.Settle(ctx)
				allow()
				l.GiveQuota(ctx, l.Hub)
				l.Expect(ctx, "the Job runs once the hub has quota", l.Running)
			},
		},
	})
}
