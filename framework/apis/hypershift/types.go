package hypershift

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HostedCluster is a guest cluster whose control plane runs on a management cluster.
//
// +kubebuilder:object:root=true
type HostedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitzero"`
	Status Status `json:"status,omitzero"`
}

// HostedControlPlane is the control plane of a HostedCluster. ControlPlaneKey finds it.
//
// +kubebuilder:object:root=true
type HostedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitzero"`
	Status Status `json:"status,omitzero"`
}

// Spec holds the spec fields that a HostedCluster and its HostedControlPlane share.
type Spec struct {
	// InfraID identifies the guest's resources on its infrastructure.
	InfraID  string   `json:"infraID,omitempty"`
	Platform Platform `json:"platform,omitzero"`
}

// Status holds the status fields that a HostedCluster and its HostedControlPlane share.
type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HostedClusterList is a list of HostedClusters.
//
// +kubebuilder:object:root=true
type HostedClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HostedCluster `json:"items"`
}

// HostedControlPlaneList is a list of HostedControlPlanes.
//
// +kubebuilder:object:root=true
type HostedControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HostedControlPlane `json:"items"`
}
