package upstream

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"
)

// SentFor returns the name of the Workload for which MultiKueue made a spoke's job, or "" if it names none.
// Kueue puts that in a label, or under one of its feature gates in an annotation.
func SentFor(onSpoke metav1.Object) string {
	return cmp.Or(onSpoke.GetLabels()[kueueconstants.PrebuiltWorkloadLabel], onSpoke.GetAnnotations()[kueueconstants.PrebuiltWorkloadLabel])
}

// Orphaned reports whether a Workload was made for a job, and has lost its owner.
func Orphaned(workload metav1.Object) bool {
	return len(workload.GetOwnerReferences()) == 0 && workload.GetLabels()[kueueconstants.JobUIDLabel] != "" && workload.GetDeletionTimestamp() == nil
}
