package siteconfig

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
)

// HiveOptions configures [AddHive].
type HiveOptions struct {
	// Name is the controller's name. It defaults to "hive".
	Name string
	// Namespaces limits the controller to these namespaces. It defaults to all that the manager's cache holds.
	Namespaces []string
	// Install stands for the machine. It is called, for one ClusterDeployment at a time, once the installation is
	// reported as running, and an error fails the installation. It defaults to succeeding at once.
	Install func(ctx context.Context, deployment types.NamespacedName) error
}

// AddHive adds to mgr a stand-in for Hive and the installer behind it. It takes each ClusterDeployment whose
// clusterInstallRef can be resolved through the ClusterInstall conditions, and sets spec.installed on success.
// It never writes to one that is already installed.
func AddHive(mgr manager.Manager, opts HiveOptions) error {
	if opts.Install == nil {
		opts.Install = func(context.Context, types.NamespacedName) error { return nil }
	}
	return builder.ControllerManagedBy(mgr).
		Named(cmp.Or(opts.Name, "hive")).
		For(&hive.ClusterDeployment{}, builder.WithPredicates(within(opts.Namespaces))).
		WithOptions(controller.Options{RateLimiter: backOff()}).
		Complete(&installer{live: mgr.GetAPIReader(), client: mgr.GetClient(), install: opts.Install})
}

type installer struct {
	live    client.Reader
	client  client.Client
	install func(context.Context, types.NamespacedName) error
}

// Reconcile takes one step, and the event of its write brings on the next.
func (r *installer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	stored := &hive.ClusterDeployment{}
	if err := r.live.Get(ctx, req.NamespacedName, stored); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if stored.Spec.Installed || stored.Spec.ClusterInstallRef == nil || stored.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	is := func(conditionType string, status metav1.ConditionStatus) bool {
		condition := hive.FindCondition(stored.Status.Conditions, conditionType)
		return condition != nil && condition.Status == status
	}

	next := stored.DeepCopy()
	switch {
	case is(hive.ClusterInstallCompleted, metav1.ConditionTrue):
		next.Spec.Installed = true
		return reconcile.Result{}, client.IgnoreNotFound(r.client.Patch(ctx, next, lockedMergeFrom(stored)))
	case is(hive.ClusterInstallStopped, metav1.ConditionTrue):
		return reconcile.Result{}, nil
	case is(hive.ClusterInstallStopped, metav1.ConditionFalse):
		result := hive.ClusterInstallCompleted
		if err := r.install(ctx, req.NamespacedName); ctx.Err() != nil {
			return reconcile.Result{}, ctx.Err()
		} else if err != nil {
			result = hive.ClusterInstallFailed
		}
		setConditions(next, metav1.ConditionTrue, hive.ClusterInstallStopped, result)
	default:
		if err := r.findClusterInstall(ctx, stored); err != nil {
			return reconcile.Result{}, err
		}
		setConditions(next, metav1.ConditionTrue, hive.ClusterInstallRequirementsMet)
		setConditions(next, metav1.ConditionFalse, hive.ClusterInstallStopped, hive.ClusterInstallCompleted, hive.ClusterInstallFailed)
	}
	return reconcile.Result{}, client.IgnoreNotFound(r.client.Status().Patch(ctx, next, lockedMergeFrom(stored)))
}

func (r *installer) findClusterInstall(ctx context.Context, deployment *hive.ClusterDeployment) error {
	ref, install := deployment.Spec.ClusterInstallRef, &metav1.PartialObjectMetadata{}
	install.SetGroupVersionKind(schema.GroupVersionKind{Group: ref.Group, Version: ref.Version, Kind: ref.Kind})
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: deployment.Namespace, Name: ref.Name}, install); err != nil {
		return fmt.Errorf("resolving clusterInstallRef: %w", err)
	}
	return nil
}

func setConditions(deployment *hive.ClusterDeployment, status metav1.ConditionStatus, conditionTypes ...string) {
	now := metav1.Now()
	for _, conditionType := range conditionTypes {
		condition := hive.Condition{Type: conditionType, Status: status, LastProbeTime: now, LastTransitionTime: now}
		if stored := hive.FindCondition(deployment.Status.Conditions, conditionType); stored != nil {
			*stored = condition
		} else {
			deployment.Status.Conditions = append(deployment.Status.Conditions, condition)
		}
	}
}
