package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ClusterNameRecorded", Topic: Status, Level: Core,
		Promise: "The hub's Workload names the spoke that admitted it, and nominates no other.",
		Source:  kep("workload-synchronization"),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Await(ctx, "a spoke to run the Job", l.Started)
				l.Expect(ctx, "clusterName is set, and nominatedClusterNames is empty", func() bool {
					hub := l.Hub.Workload()
					// With no links of its own, a lane does not know by which name the hub calls a spoke.
					named := hub.Spoke() == l.Host().NameOnHub() || l.A.Link == nil && hub.Spoke() != ""
					return named && len(hub.Status.NominatedClusterNames) == 0
				})
			},
		},
	})
}
