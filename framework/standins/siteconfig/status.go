package siteconfig

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// statusWriter is how both reconcilers write the status that they share.
type statusWriter struct {
	live   client.Reader
	client client.Client
}

// updateStatus applies change to the instance's current status, and stores the result if it differs.
func (w statusWriter) updateStatus(ctx context.Context, key client.ObjectKey, change func(*api.ClusterInstanceStatus)) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored := &api.ClusterInstance{}
		if err := w.live.Get(ctx, key, stored); err != nil {
			return err
		}
		changed := stored.DeepCopy()
		change(&changed.Status)
		if equality.Semantic.DeepEqual(stored.Status, changed.Status) {
			return nil
		}
		return w.client.Status().Patch(ctx, changed, lockedMergeFrom(stored))
	}))
}

func lockedMergeFrom(stored client.Object) client.Patch {
	return client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})
}
