package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "LosingCopiesRemoved", Topic: Dispatch, Level: Core,
		Promise: "Once one spoke admits a Workload, the other copies are removed.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnNoSpoke},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				l.GiveQuota(ctx, l.A)
				l.Await(ctx, "a spoke to admit the Workload", func() bool { return l.A.Workload().Admitted() })
				l.Expect(ctx, "only that spoke has a copy", func() bool { return l.Copies() == 1 && l.A.Workload().Exists() })
			},
		},
	})
}
