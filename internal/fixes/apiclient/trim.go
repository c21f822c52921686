package apiclient

import (
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/internal/upstream"
)

// OfferedAnnotation is on a hub's Workload that the dispatch guard has had MultiKueue look at again.
// It lists the spokes that had returned, each with the version of its MultiKueueCluster.
const OfferedAnnotation = "spokeproof.dev/offered-again"

// trim returns an object with only the fields that some fix reads from a cache. A field that is not named here
// is empty there. Lists in a status keep their length and order, because patches address their items by index.
func trim(item any) (any, error) {
	switch object := item.(type) {
	case *kueue.Workload:
		return trimWorkload(object), nil
	case *tekton.PipelineRun:
		return trimRun(object), nil
	case *kueue.AdmissionCheck:
		return &kueue.AdmissionCheck{
			ObjectMeta: identity(object),
			Spec:       object.Spec,
			Status:     object.Status,
		}, nil
	case *kueue.MultiKueueCluster:
		return &kueue.MultiKueueCluster{ObjectMeta: identity(object), Spec: object.Spec, Status: object.Status}, nil
	case *batchv1.Job:
		return trimJob(object), nil
	}
	return cache.TransformStripManagedFields()(item)
}

// finished is shared by all the cached Workloads that have finished. A cache hands out only copies.
var finished = []metav1.Condition{{Type: kueue.WorkloadFinished, Status: metav1.ConditionTrue}}

func trimWorkload(workload *kueue.Workload) *kueue.Workload {
	out := &kueue.Workload{ObjectMeta: identity(workload)}
	if upstream.Orphaned(workload) {
		out.Labels = only(workload.Labels, kueueconstants.JobUIDLabel)
	} else if meta.IsStatusConditionTrue(workload.Status.Conditions, kueue.WorkloadFinished) {
		// Most of a busy hub's Workloads are of this kind, and nothing is left to do for them.
		out.Status.Conditions = finished
		return out
	}
	if origin, cloned := workload.Labels[kueue.MultiKueueOriginLabel]; cloned {
		out.Labels = map[string]string{kueue.MultiKueueOriginLabel: origin}
	}
	out.OwnerReferences = workload.OwnerReferences
	out.Annotations = only(workload.Annotations, OfferedAnnotation)
	out.Spec.QueueName, out.Spec.Active = workload.Spec.QueueName, workload.Spec.Active
	out.Status = kueue.WorkloadStatus{
		Conditions:            workload.Status.Conditions,
		AdmissionChecks:       workload.Status.AdmissionChecks,
		SchedulingStats:       workload.Status.SchedulingStats,
		ClusterName:           workload.Status.ClusterName,
		NominatedClusterNames: workload.Status.NominatedClusterNames,
	}
	if admission := workload.Status.Admission; admission != nil {
		out.Status.Admission = &kueue.Admission{ClusterQueue: admission.ClusterQueue}
	}
	return out
}

func trimJob(job *batchv1.Job) *batchv1.Job {
	out := &batchv1.Job{ObjectMeta: identity(job), Status: batchv1.JobStatus{Failed: job.Status.Failed}}
	out.Labels, out.Annotations = only(job.Labels, kueueconstants.PrebuiltWorkloadLabel), only(job.Annotations, kueueconstants.PrebuiltWorkloadLabel)
	out.Spec.Suspend, out.Spec.BackoffLimit, out.Spec.TTLSecondsAfterFinished = job.Spec.Suspend, job.Spec.BackoffLimit, job.Spec.TTLSecondsAfterFinished
	return out
}

// only returns one entry of a map, or nil.
func only(all map[string]string, key string) map[string]string {
	if value, found := all[key]; found {
		return map[string]string{key: value}
	}
	return nil
}

// trimRun keeps more than the identity only of a run that has been told to stop, and has yet to end.
func trimRun(run *tekton.PipelineRun) *tekton.PipelineRun {
	out := &tekton.PipelineRun{ObjectMeta: identity(run)}
	if run.Spec.Status != "" && !run.IsPending() && !run.IsDone() {
		out.ManagedFields, out.Status.Conditions = run.ManagedFields, run.Status.Conditions
		out.Spec.Status, out.Spec.ManagedBy = run.Spec.Status, run.Spec.ManagedBy
	}
	return out
}

func identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), Generation: object.GetGeneration(),
		CreationTimestamp: object.GetCreationTimestamp(), DeletionTimestamp: object.GetDeletionTimestamp(),
	}
}
