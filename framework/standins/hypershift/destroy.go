package hypershift

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "github.com/spokeproof/spokeproof/framework/apis/hypershift"
)

// DestroyOptions configures Destroy.
type DestroyOptions struct {
	// CloudResources is the command's --destroy-cloud-resources flag.
	CloudResources bool
	// Infrastructure is the platform's destroy callback. Default: the platform has none.
	Infrastructure func(ctx context.Context) error
}

// Destroy models the faulty destroy command of OCPBUGS-28763. It requests cleanup only in the
// course of adding its own finalizer, and takes a vanished HostedCluster for success.
func Destroy(ctx context.Context, c client.Client, key types.NamespacedName, opts DestroyOptions) error {
	cluster := &api.HostedCluster{}
	edit := func(change func()) error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			*cluster = api.HostedCluster{}
			if err := c.Get(ctx, key, cluster); err != nil {
				return err
			}
			original := cluster.DeepCopy()
			change()
			return c.Patch(ctx, cluster, client.MergeFromWithOptions(original, client.MergeFromWithOptimisticLock{}))
		})
	}

	hasCallback := opts.Infrastructure != nil
	if err := edit(func() {
		if hasCallback && controllerutil.AddFinalizer(cluster, api.DestroyFinalizer) && opts.CloudResources {
			metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, api.CleanupAnnotation, "true")
		}
	}); err != nil {
		return fmt.Errorf("preparing HostedCluster %s: %w", key, err)
	}
	if err := c.Delete(ctx, cluster); err != nil {
		return fmt.Errorf("deleting HostedCluster %s: %w", key, err)
	}

	if err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var current api.HostedCluster
		err := c.Get(ctx, key, &current)
		ours := hasCallback && slices.Equal(current.Finalizers, []string{api.DestroyFinalizer})
		return apierrors.IsNotFound(err) || ours, client.IgnoreNotFound(err)
	}); err != nil {
		return fmt.Errorf("waiting for HostedCluster %s: %w", key, err)
	}
	if !hasCallback {
		return nil
	}
	if err := opts.Infrastructure(ctx); err != nil {
		return fmt.Errorf("destroying the infrastructure of %s: %w", key, err)
	}
	return client.IgnoreNotFound(edit(func() { controllerutil.RemoveFinalizer(cluster, api.DestroyFinalizer) }))
}
