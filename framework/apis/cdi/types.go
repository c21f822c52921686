package cdi

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DataVolume is a disk on a KubeVirt infrastructure cluster. CDI backs it with a claim of the same name.
//
// +kubebuilder:object:root=true
type DataVolume struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DataVolumeSpec `json:"spec,omitzero"`
}

// DataVolumeSpec asks for storage through either of its fields.
type DataVolumeSpec struct {
	Storage *StorageSpec `json:"storage,omitempty"`
	PVC     *StorageSpec `json:"pvc,omitempty"`
}

// StorageSpec holds the fields that a DataVolume's two forms of request share.
type StorageSpec struct {
	Resources corev1.VolumeResourceRequirements `json:"resources,omitzero"`
}

// DataVolumeList is a list of DataVolumes.
//
// +kubebuilder:object:root=true
type DataVolumeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DataVolume `json:"items"`
}
