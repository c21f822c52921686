package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func init() {
	register(Behaviour{
		Name: "IncrementalNominates", Topic: Dispatch, Level: Extended,
		Promise: "The incremental dispatcher starts with three clusters.",
		Source:  kep("multikueue-dispatcher-api"),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnNoSpoke, Dispatcher: upstream.Incremental},
			Prepare: func(l *lane.Lane) {
				// The dispatcher goes by the list alone, in order of name. These put the first spoke in the first round, and the second out of it.
				first := l.A.NameOnHub()
				l.Config.Spec.Clusters = []string{first, first + "-absent-1", first + "-absent-2", first + "-absent-3", l.B.NameOnHub()}
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Await(ctx, "a nomination", func() bool { return len(l.Hub.Workload().Status.NominatedClusterNames) > 0 })
				l.Settle(ctx)
				l.ExpectNow("three of the five clusters are nominated", len(l.Hub.Workload().Status.NominatedClusterNames) == 3)
				l.Expect(ctx, "exactly the nominated spokes have a copy", func() bool {
					return len(l.SpokesWhere(func(s *lane.Site) bool { return s.Workload().Exists() != l.Hub.Workload().Nominates(s) })) == 0
				})
			},
		},
	})
}
