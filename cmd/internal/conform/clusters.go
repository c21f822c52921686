package conform

import (
	"context"
	"errors"
	"maps"
	"slices"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/internal/version"
)

// onOwnFleet reports whether a bug is to be tried on our own fleet.
func (s *session) onOwnFleet(bug catalog.Bug) bool {
	sc, found := scenario.For(bug)
	if sc.Requires.DestroyCommand {
		return s.destroy != nil
	}
	// Upstream's own releases are the implementation, unless the user came to judge something else.
	return found && bug.Upstream && s.Hub == nil && (s.named(bug) || s.overridesVersions() || s.hasSettings() || s.destroy == nil)
}

func (s *session) startOwnFleet(ctx context.Context) (err error) {
	options, wanted := s.Fleet, false
	for _, bug := range s.bugs() {
		if sc, _ := scenario.For(bug); s.onOwnFleet(bug) {
			options.Needs, wanted = options.Needs.Union(sc.Requires.Needs()), true
			options.StandIns = append(options.StandIns, sc.Requires.StandIns...)
		}
	}
	if !wanted {
		return nil
	}
	slices.Sort(options.StandIns)
	options.StandIns = slices.Compact(options.StandIns)
	s.lease, err = suite.Settings{Fleet: options, UseFleet: s.UseFleet}.Acquire(ctx)
	if errors.Is(err, suite.ErrNoIntegration) && options.StandIns == nil {
		return nil // Each bug is inconclusive for that reason.
	}
	return err
}

// connect gives one of the user's clusters its client. It sends nothing yet.
func connect(cluster *fleet.Cluster) error {
	kinds := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, tektonv1.AddToScheme, kueue.AddToScheme, hive.AddToScheme, siteconfig.AddToScheme)
	if err := builder.AddToScheme(kinds); err != nil {
		return err
	}
	config := rest.CopyConfig(cluster.Config)
	config.QPS, config.Burst, config.WarningHandlerWithContext = 50, 100, rest.NoWarnings{}
	config.UserAgent = "spokeproof-conform" // The server makes this the field manager.
	requests, err := client.New(config, client.Options{Scheme: kinds})
	if err != nil {
		return err
	}
	// The limit on a request would cut a watch, which its context ends.
	config = rest.CopyConfig(config)
	config.Timeout = 0
	watches, err := client.NewWithWatch(config, client.Options{Scheme: kinds, Mapper: requests.RESTMapper()})
	cluster.Client = watchingClient{requests, watches}
	return err
}

type watchingClient struct {
	client.Client
	watches client.WithWatch
}

func (c watchingClient) Watch(ctx context.Context, list client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
	return c.watches.Watch(ctx, list, options...)
}

// components returns the versions that can be read.
func (s *session) components(ctx context.Context) (found []Component) {
	found = []Component{{Name: "spokeproof", Version: version.String()}}
	if s.lease != nil {
		versions := s.lease.Fleet.Versions()
		for _, name := range slices.Sorted(maps.Keys(versions)) {
			found = append(found, Component{Name: name, Version: versions[name]})
		}
	}
	for _, cluster := range s.clusters() {
		kubernetes, err := kube.ServerVersion(ctx, cluster.Config)
		if err != nil {
			continue
		}
		found = append(found, Component{Name: "kubernetes", Version: kubernetes, Cluster: cluster.Name})
		for _, namespace := range []string{"tekton-pipelines", "openshift-pipelines"} {
			var info corev1.ConfigMap
			if cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "pipelines-info"}, &info) == nil {
				found = append(found, Component{Name: "tekton", Version: info.Data["version"], Cluster: cluster.Name})
			}
		}
	}
	return found
}
