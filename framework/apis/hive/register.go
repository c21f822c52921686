package hive

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.1 object paths=.

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "hive.openshift.io", Version: "v1"}

// AddToScheme registers this package's types. A scheme that holds upstream's own types must not be given these too.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ClusterDeployment{}, &ClusterDeploymentList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
