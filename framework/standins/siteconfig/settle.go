package siteconfig

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Settle waits until the ClusterDeployment reconciler has seen the current version of obj, a ClusterInstance or a
// ClusterDeployment, and has finished every request that was queued by then. It is the positive sign after which
// "nothing happened" can be asserted. It writes nothing, and leaves the settled version in obj.
func (o *Operator) Settle(ctx context.Context, obj client.Object) error {
	key := client.ObjectKeyFromObject(obj)
	err := wait.PollUntilContextCancel(ctx, 75*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if err := o.live.Get(ctx, key, obj); err != nil {
			return false, err
		}
		version := obj.GetResourceVersion()
		if seen, err := o.progress.drain(ctx, obj); !seen || err != nil {
			return false, err
		}
		err := o.live.Get(ctx, key, obj)
		return obj.GetResourceVersion() == version, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the SiteConfig stand-in to process %T %s: %w", obj, key, err)
	}
	return nil
}
