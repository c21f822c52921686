package siteconfig

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// applyManifests force-applies, as upstream does. The API server stores nothing, and sends no event, for an object
// whose fields already have these values and this manager.
func applyManifests(ctx context.Context, c client.Client, manifests []manifest) error {
	for _, m := range manifests {
		if m.suppressed {
			continue
		}
		err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(m.DeepCopy()), client.FieldOwner(FieldManager), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", m.GetKind(), m.GetName(), err)
		}
	}
	return nil
}

// deleteManifests deletes the rendered objects that are still labelled for instance, the last wave first.
func deleteManifests(ctx context.Context, c client.Client, instance *api.ClusterInstance) error {
	for _, m := range slices.Backward(render(instance)) {
		if m.suppressed || m.GetName() == "" {
			continue
		}
		stored := &unstructured.Unstructured{}
		stored.SetGroupVersionKind(m.GroupVersionKind())
		err := c.Get(ctx, client.ObjectKeyFromObject(m), stored)
		if err == nil && stored.GetLabels()[api.OwnedByLabel] == api.OwnedBy(instance) {
			err = c.Delete(ctx, stored, client.Preconditions{UID: new(stored.GetUID())})
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s %s: %w", m.GetKind(), m.GetName(), err)
		}
	}
	return nil
}

func references(manifests []manifest) []api.ManifestReference {
	var refs []api.ManifestReference
	for _, m := range manifests {
		ref := api.ManifestReference{
			APIGroup: m.GetAPIVersion(), Kind: m.GetKind(), Namespace: m.GetNamespace(), Name: m.GetName(),
			SyncWave: m.wave, Status: api.ManifestRendered, LastAppliedTime: metav1.Now(),
		}
		if m.suppressed {
			ref.Status = api.ManifestSuppressed
		}
		refs = append(refs, ref)
	}
	return refs
}
