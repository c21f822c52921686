package siteconfig

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PausedAnnotation stops the operator from validating, rendering and finalizing a ClusterInstance, whatever its value.
// The operator goes on reporting its provision status.
const PausedAnnotation = "clusterinstance.siteconfig.open-cluster-management.io/paused"

// ClusterInstance describes a cluster, from which the SiteConfig operator renders the objects that install it.
//
// +kubebuilder:object:root=true
type ClusterInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ClusterInstanceSpec   `json:"spec,omitzero"`
	Status ClusterInstanceStatus `json:"status,omitzero"`
}

// Paused reports whether the instance has the PausedAnnotation.
func (c *ClusterInstance) Paused() bool {
	return metav1.HasAnnotation(c.ObjectMeta, PausedAnnotation)
}

// Reinstalling reports whether the operator is taking the old installation down, to render a new one afterwards.
func (c *ClusterInstance) Reinstalling() bool {
	reinstall := c.Status.Reinstall
	return reinstall != nil && reinstall.InProgressGeneration != "" && reinstall.RequestEndTime.IsZero()
}

// ClusterInstanceSpec describes the cluster.
type ClusterInstanceSpec struct {
	// ClusterName names the rendered objects. It need not be the ClusterInstance's own name.
	ClusterName string `json:"clusterName,omitempty"`
	// BaseDomain is the cluster's DNS domain.
	BaseDomain string `json:"baseDomain,omitempty"`
	// PullSecretRef names a Secret that must exist before anything is rendered.
	PullSecretRef corev1.LocalObjectReference `json:"pullSecretRef,omitzero"`
	// SuppressedManifests lists the kinds that are rendered but not applied.
	SuppressedManifests []string `json:"suppressedManifests,omitempty"`
	// Nodes are the cluster's machines.
	Nodes []Node `json:"nodes,omitempty"`
}

// Node is one machine of the cluster.
type Node struct {
	// HostName names the machine and its BareMetalHost.
	HostName string `json:"hostName"`
	// BMCAddress is the URL of the machine's management controller.
	BMCAddress string `json:"bmcAddress,omitempty"`
}

// ClusterInstanceList is a list of ClusterInstances.
//
// +kubebuilder:object:root=true
type ClusterInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ClusterInstance `json:"items"`
}
