package provider

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/spokeproof/spokeproof/framework/internal/kube"
)

// Base is the part of e2e-framework's interface that is the same for every provider.
type Base struct {
	Site
	// Self is the cluster that embeds this Base.
	Self support.E2EClusterProvider
	// Config and Client are set by Connect.
	Config *rest.Config
	Client client.WithWatch
}

// Connect writes the cluster's kubeconfig and waits until its API server is ready.
func (b *Base) Connect(ctx context.Context, config *rest.Config) error {
	b.Config = kube.Unthrottled(config)
	if _, err := b.GenerateKubeconfig(); err != nil {
		return err
	}
	if err := kube.WaitReady(ctx, b.Config); err != nil {
		return err
	}
	var err error
	b.Client, err = kube.NewClient(b.Config)
	return err
}

// WithName sets the cluster's name.
func (b *Base) WithName(name string) support.E2EClusterProvider {
	b.Name = name
	return b.Self
}

// WithVersion changes nothing: the plan decides versions.
func (b *Base) WithVersion(string) support.E2EClusterProvider { return b.Self }

// WithPath changes nothing: the plan decides programs.
func (b *Base) WithPath(string) support.E2EClusterProvider { return b.Self }

// SetDefaults changes nothing: a Site leaves nothing open.
func (b *Base) SetDefaults() support.E2EClusterProvider { return b.Self }

// WithOpts applies the options.
func (b *Base) WithOpts(opts ...support.ClusterOpts) support.E2EClusterProvider {
	for _, opt := range opts {
		opt(b.Self)
	}
	return b.Self
}

// CreateWithConfig is Create, and refuses a configuration file.
func (b *Base) CreateWithConfig(ctx context.Context, file string) (string, error) {
	if file != "" {
		return "", errors.New("a fleet's clusters take no configuration file")
	}
	return b.Self.Create(ctx)
}

// GetKubeconfig returns the path of the cluster's own kubeconfig.
func (b *Base) GetKubeconfig() string { return filepath.Join(b.Dir, "kubeconfig") }

// GenerateKubeconfig writes the cluster's own kubeconfig and returns its path.
func (b *Base) GenerateKubeconfig(...string) (string, error) {
	data, err := kube.Kubeconfig(kube.Context{Name: b.Name, Config: b.Config})
	if err != nil {
		return "", err
	}
	return b.GetKubeconfig(), os.WriteFile(b.GetKubeconfig(), data, 0o600)
}

// GetKubectlContext returns the cluster's context name.
func (b *Base) GetKubectlContext() string { return b.Name }

// KubernetesRestConfig is how this machine reaches the cluster.
func (b *Base) KubernetesRestConfig() *rest.Config { return b.Config }

// WaitForControlPlane waits until the API server is ready.
func (b *Base) WaitForControlPlane(ctx context.Context, c klient.Client) error {
	return kube.WaitReady(ctx, c.RESTConfig())
}
