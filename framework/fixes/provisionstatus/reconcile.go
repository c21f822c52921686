package provisionstatus

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

const eventAction = "HealProvisionStatus"

type healer struct {
	client                 client.Client
	events                 events.EventRecorder
	metrics                healerMetrics
	gracePeriod, warnAfter time.Duration
	stale                  map[types.NamespacedName]*attempt
}

// attempt is the healer's progress with one stale instance. It also keeps a lagging cache from causing a second write.
type attempt struct {
	instance, deployment types.UID
	touchedAt            time.Time
	warned               bool
}

func (h *healer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	defer func() { h.metrics.stale.Set(float64(len(h.stale))) }()
	key := req.NamespacedName

	instance := &siteconfig.ClusterInstance{}
	if err := h.client.Get(ctx, key, instance); err != nil {
		delete(h.stale, key)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if hasProvisionStatus(instance) {
		if a := h.stale[key]; a != nil && a.instance == instance.UID && !a.touchedAt.IsZero() {
			log.FromContext(ctx).Info("The operator has written the provision status")
			h.metrics.healed.Inc()
			h.events.Eventf(instance, nil, corev1.EventTypeNormal, "ProvisionStatusHealed", eventAction,
				"The SiteConfig operator has written the Provisioned condition")
		}
		h.leave(ctx, key, "it has a provision status")
		return reconcile.Result{}, nil
	}

	deployment, err := findDeployment(ctx, h.client, deploymentMetadataList(), instance, client.MatchingFields{ownerIndex: siteconfig.OwnedBy(instance)})
	if err != nil {
		return reconcile.Result{}, err
	}
	if reason := reasonToSkip(instance, deployment); reason != "" {
		h.leave(ctx, key, reason)
		return reconcile.Result{}, nil
	}
	if left := graceLeft(instance, deployment, h.gracePeriod); left > 0 {
		log.FromContext(ctx).V(1).Info("Giving the operator time", "left", left)
		return reconcile.Result{RequeueAfter: left}, nil
	}

	a := h.stale[key]
	if a == nil || a.instance != instance.UID || a.deployment != deployment.GetUID() {
		a = &attempt{instance: instance.UID, deployment: deployment.GetUID()}
		h.stale[key] = a
	}
	return h.heal(log.IntoContext(ctx, log.FromContext(ctx, "clusterDeployment", deployment.GetName())), a, instance, deployment)
}

func (h *healer) leave(ctx context.Context, key types.NamespacedName, reason string) {
	log.FromContext(ctx).V(1).Info("Leaving the ClusterInstance alone", "reason", reason)
	delete(h.stale, key)
}

func (h *healer) heal(ctx context.Context, a *attempt, instance, deployment client.Object) (reconcile.Result, error) {
	if a.touchedAt.IsZero() && !touched(instance, deployment) {
		switch err := touch(ctx, h.client, instance, deployment); {
		case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
			// A change that won would bring the instance back here, but a webhook or a proxy can answer so with none.
			h.metrics.conflicts.Inc()
			return reconcile.Result{RequeueAfter: time.Second}, nil
		case err != nil:
			h.metrics.errors.Inc()
			// An API server refuses an event whose note is longer than 1 KiB.
			h.events.Eventf(instance, deployment, corev1.EventTypeWarning, "TouchFailed", eventAction, "%.250s", err.Error())
			return reconcile.Result{}, err
		}
		log.FromContext(ctx).Info("Annotated the ClusterDeployment of a ClusterInstance that has no provision status")
		h.metrics.touched.Inc()
		h.events.Eventf(instance, deployment, corev1.EventTypeNormal, "ClusterDeploymentTouched", eventAction,
			"Annotated ClusterDeployment %s, so that the SiteConfig operator reports its provision status", deployment.GetName())
	}
	if a.touchedAt.IsZero() {
		a.touchedAt = time.Now()
	}
	if left := h.warnAfter - time.Since(a.touchedAt); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	if !a.warned {
		a.warned = true
		log.FromContext(ctx).Info("The operator has not answered the annotation", "waited", h.warnAfter)
		h.events.Eventf(instance, deployment, corev1.EventTypeWarning, "ProvisionStatusStillStale", eventAction,
			"No Provisioned condition %s after ClusterDeployment %s was annotated: check that the SiteConfig operator is running",
			h.warnAfter, deployment.GetName())
	}
	return reconcile.Result{}, nil
}
