// Package provider is the boundary between a fleet and the way in which its clusters run.
package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/internal/components"
	"github.com/spokeproof/spokeproof/internal/fleet/install"
)

// ShellImage has a shell and the usual small commands. Every node has it, and no registry does.
const ShellImage = "spokeproof.invalid/shell:v1"

// Provider makes the clusters of fleets.
type Provider interface {
	// Prepare builds what the plan's fleet needs, and records it in the plan. It starts nothing.
	Prepare(ctx context.Context, plan *Plan, store components.Store, progress io.Writer) error
	// Cluster returns the handle of a cluster, which need not exist yet. ExportLogs and Destroy
	// also work on a cluster that another process created.
	Cluster(spec ClusterSpec) Cluster
}

// Cluster is one cluster. The supervisor calls Create, Start and AddControllers in that order.
type Cluster interface {
	GetName() string
	// RESTConfig is how this machine reaches the cluster, and PeerConfig how the controllers of other clusters do.
	RESTConfig() *rest.Config
	PeerConfig() *rest.Config

	// Create returns when the API server is ready.
	Create(ctx context.Context) error
	// Start runs the rest of the cluster, and Tekton and Kueue if the plan needs them.
	// The CRDs are installed by then. It returns when the webhooks answer.
	Start(ctx context.Context, upstream install.Upstream) error
	// AddControllers adds what the provider runs inside the supervisor.
	AddControllers(mgr manager.Manager) error

	// SetLink lets the hub's components reach this spoke, or breaks their connections and refuses new ones.
	SetLink(ctx context.Context, hub Cluster, up bool) error
	// RestartAPIServer kills the API server, and returns when another is ready at its address.
	RestartAPIServer(ctx context.Context) error
	// RestartKueue kills Kueue, and returns when another answers with the configuration that its ConfigMap now holds.
	RestartKueue(ctx context.Context) error

	// ExportLogs writes the components' logs into a new folder.
	ExportLogs(ctx context.Context, dest string) error
	// Destroy removes all of the cluster that exists, apart from its folder.
	Destroy(ctx context.Context) error
}

// Plan is all that is decided about a fleet before it starts. It is stored in fleet.json.
type Plan struct {
	Provider string        `json:"provider"`
	Needs    catalog.Needs `json:"needs"`
	// RunsPods is true if containers really execute.
	RunsPods bool           `json:"runsPods"`
	Programs components.Set `json:"programs"`
	// TektonConfig and KueueConfig are the folders of upstream's manifests.
	TektonConfig string `json:"tektonConfig,omitempty"`
	KueueConfig  string `json:"kueueConfig,omitempty"`
	// KueueSettings are the user's changes to Kueue's configuration.
	KueueSettings install.KueueSettings `json:"kueueSettings,omitempty"`
	// NoIntegration leaves the queueing of PipelineRuns to the user.
	NoIntegration bool `json:"noIntegration,omitempty"`
	// Engine and NodeImage run the nodes of a kind fleet. BuiltNode is true if that image is our own.
	Engine        string `json:"engine,omitempty"`
	EngineVersion string `json:"engineVersion,omitempty"`
	NodeImage     string `json:"nodeImage,omitempty"`
	BuiltNode     bool   `json:"builtNode,omitempty"`
	// Images are archives to load into each node.
	Images []string `json:"images,omitempty"`
	// KWOKStages is the folder of the stages that move simulated nodes and pods.
	KWOKStages string `json:"kwokStages,omitempty"`
	// Digest covers the inputs that can change while their names stay.
	Digest string `json:"digest"`
}

// DependOn adds the content of files to the plan's Digest.
func (p *Plan) DependOn(folder fs.FS, names ...string) error {
	sum := sha256.New()
	sum.Write([]byte(p.Digest))
	for _, name := range names {
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	p.Digest = hex.EncodeToString(sum.Sum(nil))
	return nil
}

// AddImages adds the user's image archives.
func (p *Plan) AddImages(archives []string) error {
	for _, archive := range archives {
		path, err := filepath.Abs(archive)
		if err != nil {
			return err
		}
		if err := p.DependOn(os.DirFS(filepath.Dir(path)), filepath.Base(path)); err != nil {
			return err
		}
		p.Images = append(p.Images, path)
	}
	return nil
}

// ClusterNames returns the hub's name, then the spokes'.
func (p Plan) ClusterNames() []string {
	if p.Needs.Spokes {
		return []string{install.HubName, "spoke-1", "spoke-2"}
	}
	return []string{install.HubName}
}

// ClusterSpec is what a provider is told about one cluster.
type ClusterSpec struct {
	Plan Plan
	// FleetID is unique on the machine.
	FleetID string
	// Name is the cluster's name within the fleet.
	Name string
	// Dir is the cluster's private folder.
	Dir string
	// OnFailure is told of a component that ends by itself.
	OnFailure func(error)
}

// IsHub reports whether the cluster is its fleet's hub.
func (s ClusterSpec) IsHub() bool { return s.Name == install.HubName }
