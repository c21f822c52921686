package lane

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/internal/link"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// Options say what a test needs of its lane.
type Options struct {
	Needs Needs
	Quota Quota
	// Dispatcher is the one that the hub's Kueue must use. By default either of Kueue's own will do.
	Dispatcher string
}

// External stands for any dispatcher that is not Kueue's own. The test then plays its part.
const External = "spokeproof.dev/external"

// Needs is a set of prerequisites.
type Needs int

const (
	// OwnQueues are ClusterQueues that the test may change.
	OwnQueues Needs = 1 << iota
	// Links are connections to the spokes that the test may cut.
	Links
	// WorkerLostTimeout is for a test that waits for that time to pass.
	WorkerLostTimeout
	// GarbageCollection is for a test that waits for MultiKueue's garbage collector.
	GarbageCollection
	// PipelineRuns is for a test that submits one in place of a Job.
	PipelineRuns
	// Restarts is for a test that restarts Kueue.
	Restarts
	// TwoSpokes is for a test that uses [Lane.B]. Own queues imply it.
	TwoSpokes
)

// Quota says which clusters start with room for the lane's one Job.
type Quota int

// The starting states. The hub has quota in all but the last.
const (
	Everywhere Quota = iota
	OnlyOnA
	OnNoSpoke
	NotOnHub
)

// Missing is a prerequisite that the clusters lack. It says so in words for the user.
type Missing string

func (m Missing) Error() string { return string(m) }

func (o Options) ownsQueues() bool { return o.Quota != Everywhere || o.Needs&(OwnQueues|Links) != 0 }

// ReadSettings returns the configuration of a cluster's Kueue, and the namespace in which it runs.
func ReadSettings(ctx context.Context, c client.Reader) (_ upstream.MultiKueueSettings, namespace string, _ error) {
	var found corev1.ConfigMapList
	switch err := c.List(ctx, &found, client.MatchingFields{metav1.ObjectNameField: upstream.ConfigMapName}); {
	case apierrors.IsForbidden(err):
		return upstream.MultiKueueSettings{}, "", Missing("it needs Kueue's configuration, and you may not list the hub's ConfigMaps")
	case err != nil:
		return upstream.MultiKueueSettings{}, "", err
	case len(found.Items) != 1:
		return upstream.MultiKueueSettings{}, "", Missing(fmt.Sprintf("it needs Kueue's configuration, and the hub has %d ConfigMaps named %s", len(found.Items), upstream.ConfigMapName))
	}
	settings, err := upstream.ParseMultiKueueSettings(&found.Items[0])
	return settings, found.Items[0].Namespace, err
}

func (l *Lane) checkNeeds(ctx context.Context) (err error) {
	env, needs := l.Env, l.options.Needs
	switch {
	case needs&Restarts != 0 && env.Fleet == nil:
		return Missing("it restarts Kueue, which spokeproof does only on its own fleet")
	case l.options.ownsQueues() && env.Fleet == nil && env.RelayAddress == "":
		return Missing("it makes ClusterQueues and connections to the spokes outside its namespace: give --allow-disruptive")
	case len(env.Spokes) == 0, len(env.Spokes) == 1 && (needs&TwoSpokes != 0 || l.options.ownsQueues()):
		return Missing("it needs two spokes")
	case env.Fleet != nil && !env.Fleet.Serves(catalog.Needs{ShortTimeouts: true}):
		return Missing("the fleet was started without short timeouts: start another")
	}
	l.Kueue, l.kueueNamespace, err = ReadSettings(ctx, env.Hub.Client)
	_, unread := errors.AsType[Missing](err)
	if err != nil && (!unread || l.options.ownsQueues() || l.options.Dispatcher != "" || needs&(WorkerLostTimeout|GarbageCollection) != 0) {
		return err
	}
	if !unread {
		if err := l.checkSettings(); err != nil {
			return err
		}
	}
	if l.relayAddress = env.RelayAddress; env.Fleet != nil {
		if l.relayAddress, err = l.fleetAddress(ctx); err != nil {
			return err
		}
	}
	if needs&Links != 0 && l.relayAddress == "" {
		return Missing("it needs links of its own, and this machine has no address on the network of the fleet's nodes")
	}
	if needs&PipelineRuns != 0 {
		return l.checkPipelineRuns(ctx)
	}
	return nil
}

func (l *Lane) checkSettings() error {
	set, wanted, needs := l.Kueue.MultiKueue, l.options.Dispatcher, l.options.Needs
	external := set.DispatcherName != upstream.AllAtOnce && set.DispatcherName != upstream.Incremental
	switch {
	case wanted == External && l.Env.Fleet == nil:
		return Missing("it plays an external dispatcher, which spokeproof does only on its own fleet")
	case wanted != "" && wanted != set.DispatcherName:
		return Missing(fmt.Sprintf("it needs the dispatcher %s, and the hub has %s", wanted, set.DispatcherName))
	case wanted == "" && external && (l.Env.Fleet != nil || l.options.ownsQueues()):
		return Missing(fmt.Sprintf("it needs one of Kueue's own dispatchers, and the hub has %s", set.DispatcherName))
	case needs&WorkerLostTimeout != 0 && set.WorkerLostTimeout.Duration > l.Env.Timeout:
		return Missing(fmt.Sprintf("it waits for the hub's workerLostTimeout of %s, which is more than the --timeout", set.WorkerLostTimeout.Duration))
	case needs&GarbageCollection != 0 && (set.GCInterval.Duration == 0 || set.GCInterval.Duration > l.Env.Timeout):
		return Missing(fmt.Sprintf("it waits for MultiKueue's garbage collector, whose gcInterval of %s is off or more than the --timeout", set.GCInterval.Duration))
	}
	return nil
}

// fleetAddress returns this machine's address on the network over which our own hub reaches its spokes, or "" if it has none.
func (l *Lane) fleetAddress(ctx context.Context) (string, error) {
	var secret corev1.Secret
	if err := l.Hub.Client.Get(ctx, client.ObjectKey{Namespace: l.kueueNamespace, Name: l.Spokes[0].Name}, &secret); err != nil {
		return "", err
	}
	config, err := upstream.ParseKubeconfig(secret.Data[kueue.MultiKueueConfigSecretKey])
	if err != nil {
		return "", err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return "", err
	}
	if address, sameNetwork, _ := link.AddressToward(ctx, server.Hostname()); sameNetwork {
		return address, nil
	}
	return "", nil
}

func (l *Lane) checkPipelineRuns(ctx context.Context) error {
	for _, site := range l.Sites() {
		if err := site.Client.List(ctx, &tektonv1.PipelineRunList{}, client.InNamespace(l.Env.Name)); meta.IsNoMatchError(err) {
			return Missing("it submits a PipelineRun, and " + site.Name + " has no Tekton")
		}
	}
	dispatched := false
	for _, framework := range l.Kueue.MultiKueue.ExternalFrameworks {
		dispatched = dispatched || framework.Name == "PipelineRun.v1.tekton.dev"
	}
	if !dispatched || l.Env.Fleet != nil && l.Env.Fleet.NoIntegration() {
		return Missing("it submits a PipelineRun, and the hub is not seen to dispatch those")
	}
	return nil
}
