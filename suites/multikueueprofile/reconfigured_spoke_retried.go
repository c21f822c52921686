package multikueueprofile

import (
	"context"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ReconfiguredSpokeRetried", Topic: LostSpokes, Level: Disruptive,
		Promise: "A Job is evicted after workerLostTimeout if a new kubeconfig for its spoke does not work.",
		Source:  pull(13188),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.WorkerLostTimeout, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.SetKubeconfig(ctx, l.A, "give the hub a wrong token for "+l.A.Name, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "wrong" })
				l.Await(ctx, "the hub to try the new kubeconfig", l.A.Disconnected)
				l.ExpectAfter(ctx, l.WorkerLostTimeout(), "the hub evicts the Workload", func() bool { return l.Hub.Workload().Evictions() > 0 })
			},
		},
	})
}
