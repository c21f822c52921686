// Package hubrun finds the PipelineRun of a hub's Workload, and writes its conditions and events.
// MultiKueue itself tells a run nothing about the spokes' queues.
package hubrun

import (
	"context"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/upstream"
)

// Owner returns the reference from a Workload to its PipelineRun, or nil if it is another kind of job.
func Owner(workload *kueue.Workload) *metav1.OwnerReference {
	owner := metav1.GetControllerOf(workload)
	if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != tekton.Kind("PipelineRun") {
		return nil
	}
	return owner
}

// Get returns the run that owns a hub's Workload, or nil if that very run is gone or has ended.
func Get(ctx context.Context, hub client.Reader, workload *kueue.Workload) (*tekton.PipelineRun, error) {
	owner := Owner(workload)
	if owner == nil {
		return nil, nil
	}
	var run tekton.PipelineRun
	if err := hub.Get(ctx, client.ObjectKey{Namespace: workload.Namespace, Name: owner.Name}, &run); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if run.UID != owner.UID || run.IsDone() || run.DeletionTimestamp != nil {
		return nil, nil
	}
	return &run, nil
}

// Ended reports whether a Workload has finished or is being deleted.
func Ended(workload *kueue.Workload) bool {
	return workload.DeletionTimestamp != nil || meta.IsStatusConditionTrue(workload.Status.Conditions, kueue.WorkloadFinished)
}

// Undispatched reports whether a hub's Workload is a run's that still waits for a spoke.
func Undispatched(workload *kueue.Workload) bool {
	return Owner(workload) != nil && !Ended(workload) && workload.Status.ClusterName == nil &&
		!meta.IsStatusConditionTrue(workload.Status.Conditions, kueue.WorkloadAdmitted)
}

// SentFor reports whether a spoke's run is the one that MultiKueue made for a Workload.
func SentFor(onSpoke *tekton.PipelineRun, workload *kueue.Workload) bool {
	return upstream.SentFor(onSpoke) == workload.Name && onSpoke.Labels[kueue.MultiKueueOriginLabel] != ""
}
