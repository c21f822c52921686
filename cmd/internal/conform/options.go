package conform

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// Options say what to judge.
type Options struct {
	// Bugs defaults to all. Those for which nothing is supplied are inconclusive.
	Bugs []catalog.Bug
	// Name and Version describe the implementation in the report.
	Name, Version string

	// Hub and Spokes are the user's clusters. They need no Client.
	Hub    *fleet.Cluster
	Spokes []*fleet.Cluster
	// Queue is a ClusterQueue of that name on each cluster, or "namespace/name" of a LocalQueue whose ClusterQueue to use.
	Queue string
	// Image runs the steps on the user's clusters. It needs a shell.
	Image string
	// NamespaceLabels go on each namespace that is made.
	NamespaceLabels map[string]string
	// AllowDisruptive lets scenarios make queues and connections of their own on the user's clusters, and cut those.
	// The hub reaches them at the RelayAddress, which defaults to that from which this machine reaches the hub.
	AllowDisruptive bool
	RelayAddress    string
	// WithFixes runs the dispatch guard beside each behaviour of a profile.
	WithFixes bool
	// Confirm is given every object that would be created on the user's clusters. An error ends the run.
	Confirm func(ctx context.Context, objects []string) error

	// DestroyCommand is the template of a command line.
	DestroyCommand string
	// Fleet describes our own fleet, which is started only if a bug needs it. Its Progress gets all progress.
	Fleet fleet.Options
	// UseFleet is as in suite.Settings.
	UseFleet string

	// Timeout bounds each wait.
	Timeout time.Duration
	// GracePeriod is how long a status may stay missing after its operator is known to have seen the object.
	GracePeriod time.Duration
}

func (o Options) overridesVersions() bool { return o.Fleet.TektonVersion+o.Fleet.KueueVersion != "" }

func (o Options) hasSettings() bool { return len(suite.SettingsFlags(o.Fleet)) > 0 }

func (o Options) clusters() []*fleet.Cluster {
	if o.Hub == nil {
		return nil
	}
	return append([]*fleet.Cluster{o.Hub}, o.Spokes...)
}

func (o Options) validate() error {
	switch {
	case o.Hub == nil && (len(o.Spokes) > 0 || o.Queue != ""):
		return errors.New("--spoke and --queue need --hub")
	case o.Hub != nil && o.overridesVersions():
		return errors.New("--tekton-version and --kueue-version are for spokeproof's own fleet, and cannot change the clusters of --hub")
	case o.Hub != nil && o.hasSettings():
		return errors.New("--kueue-config, --kueue-feature-gates and --no-integration are for spokeproof's own fleet, and cannot change the clusters of --hub")
	case (len(o.Spokes) > 0) != (o.Queue != ""):
		return errors.New("--spoke and --queue go together")
	case o.AllowDisruptive && len(o.Spokes) == 0:
		return errors.New("--allow-disruptive is for your own clusters: give --hub, --spoke and --queue")
	case o.RelayAddress != "" && !o.AllowDisruptive:
		return errors.New("--relay-address needs --allow-disruptive")
	case o.RelayAddress != "" && (net.ParseIP(o.RelayAddress) == nil || net.ParseIP(o.RelayAddress).IsUnspecified()):
		return fmt.Errorf("--relay-address is %q, not one IP address of this machine", o.RelayAddress)
	case o.Timeout <= 0 || o.GracePeriod < 0:
		return errors.New("--timeout must be more than zero, and --grace-period must not be negative")
	}
	if o.Queue != "" {
		for _, part := range strings.SplitN(o.Queue, "/", 2) {
			if len(validation.IsDNS1123Subdomain(part)) > 0 {
				return fmt.Errorf("--queue is %q, not CLUSTERQUEUE or NAMESPACE/LOCALQUEUE", o.Queue)
			}
		}
	}
	hosts := map[string]string{}
	for _, cluster := range o.clusters() {
		if first, twice := hosts[cluster.Config.Host]; twice {
			return fmt.Errorf("the contexts %q and %q are one cluster", first, cluster.Name)
		}
		hosts[cluster.Config.Host] = cluster.Name
	}
	return metavalidation.ValidateLabels(o.NamespaceLabels, field.NewPath("--namespace-label")).ToAggregate()
}

func (o Options) validateProfile() error {
	switch {
	case o.DestroyCommand != "":
		return errors.New("--destroy-command has no part in a profile")
	case o.Hub != nil && len(o.Spokes) == 0:
		return errors.New("a profile on your own clusters needs --spoke and --queue")
	case o.Hub != nil && o.WithFixes:
		return errors.New("--with-fixes is for spokeproof's own fleet: on yours, deploy the controller with --dispatch-guard")
	case o.GracePeriod == 0:
		return errors.New("a profile needs a --grace-period of more than zero")
	}
	return nil
}
