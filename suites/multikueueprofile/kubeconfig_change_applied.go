package multikueueprofile

import (
	"context"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "KubeconfigChangeApplied", Topic: Configuration, Level: Extended,
		Promise: "A changed kubeconfig Secret takes effect with no restart.",
		Source:  kep("multikueuecluster-controller"),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.SetKubeconfig(ctx, l.A, "give the hub a wrong token for "+l.A.Name, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "wrong" })
				l.Expect(ctx, "the MultiKueueCluster is not Active", l.A.Disconnected)
				l.SetKubeconfig(ctx, l.A, "give it the right token", nil)
				l.Expect(ctx, "the MultiKueueCluster is Active again", l.A.Connected)
				l.Submit(ctx)
				l.Expect(ctx, "a Job runs on that spoke", l.RunningOn(l.A))
			},
		},
	})
}
