package cdi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API that these types belong to.
var GroupVersion = schema.GroupVersion{Group: "cdi.kubevirt.io", Version: "v1beta1"}

// AddToScheme registers the types. Do not use it on a scheme that holds CDI's own.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &DataVolume{}, &DataVolumeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
