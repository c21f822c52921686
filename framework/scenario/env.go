package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/poll"
)

// Env is where a trial runs. A spec or conform fills it in, and afterwards deletes what was created in it.
type Env struct {
	// Name is that of the trial's namespace, and is unique on the fleet. Start the name of any other namespace
	// or cluster-scoped object with it.
	Name   string
	Hub    *fleet.Cluster
	Spokes []*fleet.Cluster
	// Fleet is nil on a user's clusters.
	Fleet *fleet.Fleet
	// Queue is the ClusterQueue to use on each cluster, or the "namespace/name" of a LocalQueue that leads to it.
	// If it is empty, queues get ClusterQueues of their own.
	Queue string
	// RelayAddress is an IP address of this machine that the hub's Kueue can reach. On a user's clusters it is set only
	// if the user allows scenarios that need [Requirements.OwnQueues].
	RelayAddress string
	// Image has a shell, and the spokes can run it.
	Image string
	// Timeout bounds each wait.
	Timeout time.Duration
	// GracePeriod is how long an implementation gets to react, before its doing nothing counts.
	GracePeriod time.Duration

	// DestroyCommand runs the user's command that destroys a hosted cluster. A spec has none, and brings its own client.
	DestroyCommand func(ctx context.Context, hostedCluster client.ObjectKey, infraID string) error
	// Logf records an observation, which reports show as evidence.
	Logf func(format string, args ...any)
	// Defer adds to the cleanup. It is for what controllers make in turn.
	Defer func(cleanup func(context.Context) error)

	objects []Object
}

// Object is an object and its cluster.
type Object struct {
	client.Object
	Cluster *fleet.Cluster
}

func (o Object) String() string {
	kind, _ := o.Cluster.Client.GroupVersionKindFor(o.Object)
	return fmt.Sprintf("%s %s on %s", kind.Kind, klog.KObj(o), o.Cluster.Name)
}

// Clusters returns the hub, then the spokes.
func (e *Env) Clusters() []*fleet.Cluster { return append([]*fleet.Cluster{e.Hub}, e.Spokes...) }

// Add declares objects that the steps may create on a cluster. Those that need a namespace and have none get the trial's.
func (e *Env) Add(cluster *fleet.Cluster, objects ...client.Object) {
	for _, object := range objects {
		// A kind that the cluster does not serve is reported before the steps, or by Create.
		if namespaced, _ := cluster.Client.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
			object.SetNamespace(e.Name)
		}
		e.objects = append(e.objects, Object{Object: object, Cluster: cluster})
	}
}

// Objects returns all that were added, in order.
func (e *Env) Objects() []Object { return slices.Clone(e.objects) }

// Find returns an object with the cluster for which it was added. The Cluster is nil if it never was.
func (e *Env) Find(object client.Object) Object {
	for _, added := range e.objects {
		if added.Object == object {
			return added
		}
	}
	return Object{Object: object}
}

// Create creates added objects in order, each on its cluster. It passes over those that it has already created.
func (e *Env) Create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		added := e.Find(object)
		if added.Cluster == nil {
			return fmt.Errorf("%T %s was not added to the scenario's plan", object, klog.KObj(object))
		}
		if object.GetUID() != "" {
			continue
		}
		if err := added.Cluster.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %s: %w", added, err)
		}
	}
	return nil
}

// Await calls check until it returns nil. After the Timeout, the error names what was awaited and holds check's last answer.
func (e *Env) Await(ctx context.Context, what string, check func(context.Context) error) error {
	return poll.Within(ctx, e.Timeout, what, check)
}

// AwaitReaction calls observe until it reports a reaction or an error, or the GracePeriod is over, which is no error.
// Call it after a sign that the controllers have handled the event. It calls observe at least once.
func (e *Env) AwaitReaction(ctx context.Context, observe func(context.Context) (reacted bool, err error)) error {
	deadline := time.Now().Add(e.GracePeriod)
	return poll.Within(ctx, e.GracePeriod+e.Timeout, "a reaction", func(ctx context.Context) error {
		last := !time.Now().Before(deadline)
		if reacted, err := observe(ctx); err != nil {
			return poll.GiveUp(err)
		} else if !reacted && !last {
			return errors.New("the grace period is running")
		}
		return nil
	})
}
