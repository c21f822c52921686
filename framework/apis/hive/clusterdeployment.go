package hive

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterDeployment is Hive's record of one cluster and its installation.
//
// +kubebuilder:object:root=true
type ClusterDeployment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ClusterDeploymentSpec   `json:"spec,omitzero"`
	Status ClusterDeploymentStatus `json:"status,omitzero"`
}

// ClusterDeploymentSpec describes the cluster.
type ClusterDeploymentSpec struct {
	// ClusterName is the name of the cluster.
	ClusterName string `json:"clusterName,omitempty"`
	// Installed is set when an installation succeeds, and from the start on a restored or adopted cluster.
	// Hive leaves the ClusterInstall conditions alone from then on.
	Installed bool `json:"installed,omitempty"`
	// ClusterInstallRef names the object that carries out the installation.
	ClusterInstallRef *ClusterInstallReference `json:"clusterInstallRef,omitempty"`
}

// ClusterInstallReference names an object, such as an ImageClusterInstall, in the ClusterDeployment's namespace.
type ClusterInstallReference struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
	Name    string `json:"name"`
}

// ClusterDeploymentStatus is what Hive has observed.
type ClusterDeploymentStatus struct {
	Conditions []Condition `json:"conditions,omitempty"`
}

// ClusterDeploymentList is a list of ClusterDeployments.
//
// +kubebuilder:object:root=true
type ClusterDeploymentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ClusterDeployment `json:"items"`
}
