package siteconfig

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	api "github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// FieldManager is the name under which the operator applies what it renders.
const FieldManager = "siteconfig-controller"

// Options configures [AddOperator].
type Options struct {
	// Name is the prefix of the two controllers' names. It defaults to "siteconfig".
	Name string
	// Namespaces limits the operator to these namespaces. It defaults to all that the manager's cache holds.
	Namespaces []string
	// Mapping turns the events of a ClusterInstance into requests for the ClusterDeployment reconciler.
	// It defaults to upstream's, [EnqueueReferenced].
	Mapping handler.EventHandler
}

// Operator is the handle of a stand-in that has been added to a manager.
type Operator struct {
	live     client.Reader
	progress *progress
}

// AddOperator adds the ClusterInstance and ClusterDeployment reconcilers to mgr.
func AddOperator(mgr manager.Manager, opts Options) (*Operator, error) {
	name := cmp.Or(opts.Name, "siteconfig")
	if opts.Mapping == nil {
		opts.Mapping = EnqueueReferenced()
	}
	writer := statusWriter{live: mgr.GetAPIReader(), client: mgr.GetClient()}

	err := builder.ControllerManagedBy(mgr).
		Named(name+"-clusterinstance").
		For(&api.ClusterInstance{}, builder.WithPredicates(
			predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, pauseToggled()))).
		WithEventFilter(within(opts.Namespaces)).
		WithOptions(controller.Options{RateLimiter: backOff()}).
		Complete(&instanceReconciler{writer})
	if err != nil {
		return nil, err
	}

	progress := newProgress()
	err = builder.ControllerManagedBy(mgr).
		Named(name+"-clusterdeployment").
		Watches(&hive.ClusterDeployment{}, progress.track(&handler.EnqueueRequestForObject{})).
		Watches(&api.ClusterInstance{}, progress.track(opts.Mapping)).
		WithEventFilter(within(opts.Namespaces)).
		// Settle relies on one worker that takes requests in order.
		WithOptions(controller.Options{MaxConcurrentReconciles: 1, UsePriorityQueue: new(false), RateLimiter: backOff()}).
		Complete(progress.intercept(&deploymentReconciler{writer}))
	if err != nil {
		return nil, err
	}
	return &Operator{live: mgr.GetAPIReader(), progress: progress}, nil
}

// EnqueueReferenced returns upstream's mapping: a ClusterInstance leads to the ClusterDeployment that its
// status.clusterDeploymentRef names, and to nothing while that is empty.
func EnqueueReferenced() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		instance, ok := obj.(*api.ClusterInstance)
		if !ok || !hasReference(&instance.Status) {
			return nil
		}
		key := client.ObjectKey{Namespace: instance.Namespace, Name: instance.Status.ClusterDeploymentRef.Name}
		return []reconcile.Request{{NamespacedName: key}}
	})
}

func within(namespaces []string) predicate.Predicate {
	return predicate.NewPredicateFuncs(func(obj client.Object) bool {
		return len(namespaces) == 0 || slices.Contains(namespaces, obj.GetNamespace())
	})
}

func pauseToggled() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*api.ClusterInstance).Paused() != e.ObjectNew.(*api.ClusterInstance).Paused()
	}}
}

// backOff has a far lower ceiling than upstream's, because specs wait for the retry.
func backOff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, 2*time.Second)
}
