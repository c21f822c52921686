package multikueueprofile

import (
	"context"
	"slices"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func init() {
	register(Behaviour{
		Name: "NominationsStable", Topic: Status, Level: Extended,
		Promise: "The list of nominated spokes is not rewritten while they stay the same.",
		Source:  pull(11508),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnNoSpoke, Dispatcher: upstream.AllAtOnce},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				l.Await(ctx, "the nominations", func() bool { return l.Hub.Workload().Nominates(l.A) && l.Hub.Workload().Nominates(l.B) })
				first := l.Hub.Workload().Status.NominatedClusterNames
				l.Forbid("the same spokes were nominated again in another order", func() bool { return !slices.Equal(l.Hub.Workload().Status.NominatedClusterNames, first) })
				// A Kueue that takes the order from a Go map keeps it in about four passes of five.
				l.Reconcile(ctx, 60)
				l.ExpectNow("the nominations are as they were", slices.Equal(l.Hub.Workload().Status.NominatedClusterNames, first))
			},
		},
	})
}
