package hive

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions in which a ClusterDeployment reports on its installation.
const (
	ClusterInstallRequirementsMet = "ClusterInstallRequirementsMet"
	ClusterInstallCompleted       = "ClusterInstallCompleted"
	ClusterInstallFailed          = "ClusterInstallFailed"
	ClusterInstallStopped         = "ClusterInstallStopped"
)

// Condition is a ClusterDeployment's condition. Unlike metav1.Condition, it has a probe time and needs no reason.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	LastProbeTime      metav1.Time            `json:"lastProbeTime,omitzero"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
}

// FindCondition returns the element of conditions that has the given type, or nil.
func FindCondition(conditions []Condition, conditionType string) *Condition {
	for i := range conditions {
		if conditions[i].Type == conditionType {
			return &conditions[i]
		}
	}
	return nil
}
