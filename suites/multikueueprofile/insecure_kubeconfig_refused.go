package multikueueprofile

import (
	"context"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "InsecureKubeconfigRefused", Topic: Configuration, Level: Extended,
		Promise: "A kubeconfig that skips the TLS check, or runs a program, is refused.",
		Source:  pull(7486),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.SetKubeconfig(ctx, l.A, "have the hub skip the TLS check for "+l.A.Name, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
					cluster.InsecureSkipTLSVerify, cluster.CertificateAuthorityData = true, nil
				})
				// The token stays, so a Kueue that allowed this would connect, and would never run the program.
				l.SetKubeconfig(ctx, l.B, "add a credential plugin for "+l.B.Name, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
					user.Exec = &clientcmdapi.ExecConfig{APIVersion: "client.authentication.k8s.io/v1", Command: "true", InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
				})
				l.Expect(ctx, "neither MultiKueueCluster is Active", func() bool { return l.A.Disconnected() && l.B.Disconnected() })
			},
		},
	})
}
