package provisionstatus

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// overlayStatus copies the parts of status that SyncStatus owns onto instance. A patch computed from our partial types
// would drop the unknown fields inside each condition, because a merge patch replaces lists whole.
func overlayStatus(instance *unstructured.Unstructured, status *siteconfig.ClusterInstanceStatus) error {
	errs := []error{
		unstructured.SetNestedField(instance.Object, status.ClusterDeploymentRef.Name, "status", "clusterDeploymentRef", "name"),
		overlayCondition(instance, "conditions", meta.FindStatusCondition(status.Conditions, siteconfig.ConditionProvisioned)),
	}
	for _, condition := range status.DeploymentConditions {
		errs = append(errs, overlayCondition(instance, "deploymentConditions", &condition))
	}
	return errors.Join(errs...)
}

func overlayCondition[C any](instance *unstructured.Unstructured, list string, condition *C) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(condition)
	if err != nil {
		return err
	}
	conditions, _, err := unstructured.NestedSlice(instance.Object, "status", list)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(conditions, func(item any) bool {
		stored, ok := item.(map[string]any)
		return ok && stored["type"] == fields["type"]
	})
	if i < 0 {
		conditions = append(conditions, fields)
	} else {
		stored := conditions[i].(map[string]any)
		// These two are left out of fields when they have become empty.
		delete(stored, "reason")
		delete(stored, "message")
		maps.Copy(stored, fields)
	}
	return unstructured.SetNestedSlice(instance.Object, conditions, "status", list)
}
