package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func init() {
	register(Behaviour{
		Name: "AllAtOnceCopiesToAll", Topic: Dispatch, Level: Core,
		Promise: "The default dispatcher offers a Workload to every connected spoke.",
		Source:  kep("multikueue-dispatcher-api"),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnNoSpoke, Dispatcher: upstream.AllAtOnce},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Expect(ctx, "each spoke is nominated and has a copy", func() bool {
					return l.Copies() == len(l.Spokes) && l.Hub.Workload().Nominates(l.A) && l.Hub.Workload().Nominates(l.B)
				})
			},
		},
	})
}
