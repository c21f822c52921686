package siteconfig

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
)

// The conditions of a ClusterInstance. The operator's ClusterDeployment reconciler writes
// ConditionProvisioned, and its ClusterInstance reconciler writes the others.
const (
	ConditionValidated          = "ClusterInstanceValidated"
	ConditionTemplatesRendered  = "RenderedTemplates"
	ConditionTemplatesValidated = "RenderedTemplatesValidated"
	ConditionTemplatesApplied   = "RenderedTemplatesApplied"
	ConditionProvisioned        = "Provisioned"
)

// The reasons that those conditions give.
const (
	ReasonCompleted  = "Completed"
	ReasonFailed     = "Failed"
	ReasonInProgress = "InProgress"
	ReasonUnknown    = "Unknown"
)

// Values of ManifestReference.Status.
const (
	ManifestRendered   = "rendered"
	ManifestSuppressed = "suppressed"
)

// ClusterInstanceStatus is what the operator has observed.
type ClusterInstanceStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ClusterDeploymentRef is written together with ConditionProvisioned.
	ClusterDeploymentRef *corev1.LocalObjectReference `json:"clusterDeploymentRef,omitempty"`
	// DeploymentConditions mirrors the ClusterDeployment's ClusterInstall conditions.
	DeploymentConditions []hive.Condition `json:"deploymentConditions,omitempty"`
	// ManifestsRendered lists the objects that the templates gave.
	ManifestsRendered []ManifestReference `json:"manifestsRendered,omitempty"`
	// ObservedGeneration is the last generation that the operator finished with.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Reinstall is set once a reinstallation has been requested.
	Reinstall *ReinstallStatus `json:"reinstall,omitempty"`
}

// ManifestReference names one rendered object.
type ManifestReference struct {
	// APIGroup holds the object's whole apiVersion, despite its name.
	APIGroup        string      `json:"apiGroup"`
	Kind            string      `json:"kind"`
	Name            string      `json:"name"`
	Namespace       string      `json:"namespace,omitempty"`
	SyncWave        int         `json:"syncWave"`
	Status          string      `json:"status"`
	LastAppliedTime metav1.Time `json:"lastAppliedTime,omitzero"`
}

// ReinstallStatus is the progress of the latest request to reinstall.
type ReinstallStatus struct {
	// InProgressGeneration identifies the request that is being processed.
	InProgressGeneration string `json:"inProgressGeneration,omitempty"`
	// RequestEndTime is when the processing ended.
	RequestEndTime metav1.Time `json:"requestEndTime,omitzero"`
}
