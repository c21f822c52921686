package upstream

import (
	"context"
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// admissionManager is the field manager of Kueue's scheduler and dispatcher.
const admissionManager = "kueue-admission"

// ApplyAsDispatcher sets fields of a Workload's status, and removes those whose value is nil. It ends in a conflict
// unless the Workload still has the given resourceVersion.
//
// Kueue clears a nomination by leaving it out of its next apply, which works only on a field that its own manager
// holds. So upstream has every dispatcher write under that name, and the whole status, as any field left out would go.
func ApplyAsDispatcher(ctx context.Context, c client.Client, workload *kueue.Workload, fields map[string]any) error {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(kueue.GroupVersion.WithKind("Workload"))
	if err := c.Get(ctx, client.ObjectKeyFromObject(workload), stored); err != nil {
		return err
	}
	status := map[string]any{}
	old, _ := stored.Object["status"].(map[string]any)
	maps.Copy(status, old)
	maps.Copy(status, fields)
	maps.DeleteFunc(status, func(_ string, value any) bool { return value == nil })
	patch, err := json.Marshal(map[string]any{
		"apiVersion": stored.GetAPIVersion(), "kind": stored.GetKind(), "status": status,
		"metadata": map[string]string{"namespace": workload.Namespace, "name": workload.Name, "resourceVersion": workload.ResourceVersion},
	})
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, stored, client.RawPatch(types.ApplyPatchType, patch), client.FieldOwner(admissionManager), client.ForceOwnership)
}
