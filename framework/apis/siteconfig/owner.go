package siteconfig

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// OwnedByLabel ties a rendered object to its ClusterInstance. The operator sets no owner reference.
const OwnedByLabel = "siteconfig.open-cluster-management.io/owned-by"

// OwnedBy returns the value of OwnedByLabel on the objects of the given ClusterInstance.
func OwnedBy(instance metav1.Object) string {
	return instance.GetNamespace() + "_" + instance.GetName()
}

// Owner returns the ClusterInstance that a ClusterDeployment is labelled for.
// Like the operator, it refuses a label that is missing, is malformed or names another namespace.
func Owner(deployment metav1.Object) (types.NamespacedName, error) {
	value := deployment.GetLabels()[OwnedByLabel]
	namespace, name, _ := strings.Cut(value, "_")
	if namespace == "" || name == "" || strings.Contains(name, "_") {
		return types.NamespacedName{}, fmt.Errorf("label %s is %q, not <namespace>_<name>", OwnedByLabel, value)
	}
	if namespace != deployment.GetNamespace() {
		return types.NamespacedName{}, fmt.Errorf("label %s names namespace %q, but the object is in %q",
			OwnedByLabel, namespace, deployment.GetNamespace())
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}
