// Package patch writes changes to partial API types without erasing the fields that they lack.
package patch

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object sends what change does to obj, provided that obj is still current.
func Object(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	if diff := diff(obj, change); diff != nil {
		return c.Patch(ctx, obj, diff)
	}
	return nil
}

// Status is Object for the status subresource.
func Status(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	if diff := diff(obj, change); diff != nil {
		return c.Status().Patch(ctx, obj, diff)
	}
	return nil
}

func diff(obj client.Object, change func()) client.Patch {
	original := obj.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(original, obj) {
		return nil
	}
	return client.MergeFromWithOptions(original, client.MergeFromWithOptimisticLock{})
}
