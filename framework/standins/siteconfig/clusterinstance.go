package siteconfig

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

const finalizer = "clusterinstance.siteconfig.open-cluster-management.io/finalizer"

// instanceReconciler validates a ClusterInstance and applies its manifests. It never writes the provision status.
type instanceReconciler struct{ statusWriter }

func (r *instanceReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	instance := &api.ClusterInstance{}
	if err := r.live.Get(ctx, req.NamespacedName, instance); err != nil || instance.Paused() {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if instance.DeletionTimestamp != nil {
		if err := deleteManifests(ctx, r.client, instance); err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, r.editFinalizer(ctx, instance, controllerutil.RemoveFinalizer)
	}
	if err := r.editFinalizer(ctx, instance, controllerutil.AddFinalizer); err != nil {
		return reconcile.Result{}, err
	}
	if instance.Status.ObservedGeneration == instance.Generation {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, r.install(ctx, instance)
}

func (r *instanceReconciler) editFinalizer(ctx context.Context, instance *api.ClusterInstance, edit func(client.Object, string) bool) error {
	edited := instance.DeepCopy()
	if !edit(edited, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, edited, lockedMergeFrom(instance)))
}

// install runs the operator's steps, each reported in a condition. Secrets are not watched: only the retry that
// follows an error notices that a missing one has appeared.
func (r *instanceReconciler) install(ctx context.Context, instance *api.ClusterInstance) error {
	key := client.ObjectKeyFromObject(instance)
	var manifests []manifest
	for _, step := range []struct {
		condition, success, failure string
		run                         func() error
	}{
		{api.ConditionValidated, "Validation succeeded", "Validation failed",
			func() error { return r.validate(ctx, instance) }},
		{api.ConditionTemplatesRendered, "Rendered templates successfully", "Failed to render templates",
			func() error { manifests = render(instance); return nil }},
		{api.ConditionTemplatesValidated, "Rendered templates validation succeeded", "Rendered manifests failed dry-run validation",
			func() error { return applyManifests(ctx, client.NewDryRunClient(r.client), manifests) }},
		{api.ConditionTemplatesApplied, "Applied site config manifests", "Failed to apply site config manifests",
			func() error { return applyManifests(ctx, r.client, manifests) }},
	} {
		condition := metav1.Condition{Type: step.condition, Status: metav1.ConditionTrue, Reason: api.ReasonCompleted, Message: step.success}
		failure := step.run()
		if failure != nil {
			condition.Status, condition.Reason = metav1.ConditionFalse, api.ReasonFailed
			condition.Message = fmt.Sprintf("%s: %v", step.failure, failure)
		}
		err := r.updateStatus(ctx, key, func(status *api.ClusterInstanceStatus) { meta.SetStatusCondition(&status.Conditions, condition) })
		if err := errors.Join(failure, err); err != nil {
			return err
		}
	}
	return r.updateStatus(ctx, key, func(status *api.ClusterInstanceStatus) {
		status.ManifestsRendered = references(manifests)
		status.ObservedGeneration = instance.Generation
	})
}

func (r *instanceReconciler) validate(ctx context.Context, instance *api.ClusterInstance) error {
	if instance.Spec.ClusterName == "" {
		return errors.New("spec.clusterName is empty")
	}
	key := client.ObjectKey{Namespace: instance.Namespace, Name: instance.Spec.PullSecretRef.Name}
	if err := r.live.Get(ctx, key, &corev1.Secret{}); err != nil {
		return fmt.Errorf("pull secret: %w", err)
	}
	return nil
}
