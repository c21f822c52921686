package local

import (
	"context"
	"fmt"
	"net"

	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/internal/components"
	"github.com/spokeproof/spokeproof/framework/internal/kube"
)

// Create starts etcd and the API server.
func (c *cluster) Create(ctx context.Context, _ ...string) (kubeconfig string, err error) {
	if c.pki, err = newPKI(c.path("pki")); err != nil {
		return "", fmt.Errorf("making credentials: %w", err)
	}
	var etcd, etcdPeer, api, relayed port
	if err := c.ports.reserve(ctx, &etcd, &etcdPeer, &api, &relayed); err != nil {
		return "", err
	}
	if c.relay, err = newRelay(ctx, relayed, api); err != nil {
		return "", err
	}
	if err := c.startEtcd(ctx, etcd, etcdPeer); err != nil {
		return "", err
	}
	if err := c.startAPIServer(etcd, api); err != nil {
		return "", err
	}
	return c.GetKubeconfig(), c.Connect(ctx, &rest.Config{
		Host:            api.url(),
		TLSClientConfig: rest.TLSClientConfig{CAData: c.pki.ca, CertData: c.pki.admin.cert, KeyData: c.pki.admin.key},
	})
}

func (c *cluster) startEtcd(ctx context.Context, clients, peers port) error {
	args := []string{
		"--data-dir=" + c.path("etcd"),
		"--listen-client-urls=" + clients.url(),
		"--advertise-client-urls=" + clients.url(),
		"--listen-peer-urls=" + peers.url(),
		"--initial-advertise-peer-urls=" + peers.url(),
		"--initial-cluster=default=" + peers.url(),
		// A lone member still waits one election timeout before it leads.
		"--heartbeat-interval=50", "--election-timeout=250",
		"--unsafe-no-fsync",
		"--log-level=error",
	}
	for _, side := range []string{"--", "--peer-"} {
		args = append(args,
			side+"client-cert-auth",
			side+"trusted-ca-file="+c.path("pki", caFile),
			side+"cert-file="+c.path("pki", serverCertFile),
			side+"key-file="+c.path("pki", serverKeyFile))
	}
	if err := c.run(components.Etcd, []string{"GOGC=300"}, args...); err != nil {
		return err
	}
	// An API server that finds etcd's port closed backs off for a second.
	return kube.Until(ctx, "etcd", func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", clients.address())
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (c *cluster) startAPIServer(etcd, api port) error {
	// By default, two thirds of an API server's work while it starts is garbage collection.
	return c.run(components.APIServer, []string{"GOGC=600", "GOMEMLIMIT=700MiB"},
		"--etcd-servers="+etcd.url(),
		"--etcd-cafile="+c.path("pki", caFile),
		"--etcd-certfile="+c.path("pki", adminCertFile),
		"--etcd-keyfile="+c.path("pki", adminKeyFile),
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+api.String(),
		"--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.path("pki", serverCertFile),
		"--tls-private-key-file="+c.path("pki", serverKeyFile),
		"--client-ca-file="+c.path("pki", caFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path("pki", serviceAccountFile),
		"--service-account-signing-key-file="+c.path("pki", serviceAccountFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		"--feature-gates=MutatingAdmissionPolicy=true",
		"--runtime-config=admissionregistration.k8s.io/v1beta1=true",
		// Nothing would lift the not-ready taint: see startControllerManager.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false",
		"--profiling=false",
	)
}

func (c *cluster) startControllerManager() error {
	return c.run(components.ControllerManager, nil,
		"--kubeconfig="+c.GetKubeconfig(),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=500", "--kube-api-burst=1000",
		"--root-ca-file="+c.path("pki", caFile),
		"--service-account-private-key-file="+c.path("pki", serviceAccountFile),
		// On a busy machine, a late heartbeat of a node that does not exist must evict nothing.
		"--controllers=*,-node-lifecycle-controller",
		// The binder leaves some races to its next pass, 15 s later by default.
		"--pvclaimbinder-sync-period=1s",
	)
}
