package provisionstatus

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// HealerOptions configures [AddHealer]. The zero value suits a production hub.
type HealerOptions struct {
	// Name identifies the controller in logs, events and metrics. It defaults to "provisionstatus-healer".
	Name string
	// Namespaces limits the healer to these namespaces. It defaults to all, whatever the manager's cache is limited to.
	Namespaces []string
	// GracePeriod is how long the operator is given to write the status unaided, after either object was created or a
	// condition of the instance changed. It defaults to 30 seconds. A negative value means none.
	GracePeriod time.Duration
	// WarnAfter is how long an instance may stay stale after the healer's write before it gets a Warning event.
	// It defaults to 2 minutes.
	WarnAfter time.Duration
}

// AddHealer adds to mgr a controller that heals stale ClusterInstances on a hub that runs the unmodified operator.
//
// An instance is stale if it has no Provisioned condition although the operator has processed it and a
// ClusterDeployment is labelled for it. The healer sets [TouchedAnnotation] on that deployment, once, and the operator
// then writes the status itself. Instances that are paused, deleting, reinstalling or failing validation are left
// until that ends.
//
// The healer runs only on the manager's leader. It records events on the instance, and metrics named
// spokeproof_provisionstatus_* in controller-runtime's registry. If the hub does not serve ClusterInstances or
// ClusterDeployments, the error satisfies meta.IsNoMatchError.
func AddHealer(mgr manager.Manager, opts HealerOptions) error {
	name := cmp.Or(opts.Name, "provisionstatus-healer")
	hub, err := newHub(mgr, opts.Namespaces)
	if err != nil {
		return fmt.Errorf("setting up %s: %w", name, err)
	}
	if err := registerMetrics(); err != nil {
		return fmt.Errorf("registering the metrics of %s: %w", name, err)
	}
	if err := mgr.Add(hub); err != nil {
		return fmt.Errorf("adding the cache of %s: %w", name, err)
	}
	return builder.ControllerManagedBy(mgr).
		Named(name).
		WatchesRawSource(indexOwners(hub)).
		WatchesRawSource(source.Kind[client.Object](hub.GetCache(), &siteconfig.ClusterInstance{}, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(source.Kind[client.Object](hub.GetCache(), deploymentMetadata(), handler.EnqueueRequestsFromMapFunc(ownerRequest))).
		// One worker spares the operator a burst after a large migration, and healer.stale a lock.
		WithOptions(controller.Options{MaxConcurrentReconciles: 1}).
		Complete(&healer{
			client:      hub.GetClient(),
			events:      hub.GetEventRecorder(name),
			metrics:     newHealerMetrics(name),
			gracePeriod: opts.GracePeriod,
			warnAfter:   cmp.Or(opts.WarnAfter, 2*time.Minute),
			stale:       map[types.NamespacedName]*attempt{},
		})
}

func ownerRequest(_ context.Context, deployment client.Object) []reconcile.Request {
	owner, err := siteconfig.Owner(deployment)
	if err != nil {
		return nil
	}
	return []reconcile.Request{{NamespacedName: owner}}
}
