// Package integration gives each queued PipelineRun a Kueue Workload, and starts the run once that is admitted.
// It does the job of upstream's tekton-kueue, which is not published as a Go module.
package integration

import (
	"context"
	"fmt"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	"sigs.k8s.io/kueue/pkg/podset"

	"github.com/spokeproof/spokeproof/internal/marks"
)

var runKind = tektonv1.SchemeGroupVersion.WithKind("PipelineRun")

// Add adds the integration to a cluster's manager.
func Add(ctx context.Context, mgr manager.Manager) error {
	if err := jobframework.SetupWorkloadOwnerIndex(ctx, mgr.GetFieldIndexer(), runKind); err != nil {
		return fmt.Errorf("indexing Workloads: %w", err)
	}
	factory := jobframework.NewGenericReconcilerFactory(func() jobframework.GenericJob { return &job{} })
	recorder := mgr.GetEventRecorderFor("spokeproof-pipelinerun-queue") // Kueue takes only this kind of recorder.
	reconciler, err := factory(ctx, mgr.GetClient(), mgr.GetFieldIndexer(), recorder)
	if err != nil {
		return err
	}
	return reconciler.SetupWithManager(mgr)
}

// job is a PipelineRun as Kueue sees it.
type job struct{ run tektonv1.PipelineRun }

var (
	_ jobframework.JobWithCustomStop = &job{}
	_ jobframework.JobWithSkip       = &job{}
)

func (j *job) Object() client.Object                       { return &j.run }
func (j *job) GVK() schema.GroupVersionKind                { return runKind }
func (j *job) IsSuspended() bool                           { return j.run.IsPending() }
func (j *job) IsActive() bool                              { return j.run.HasStarted() && !j.run.IsDone() }
func (j *job) PodsReady(context.Context) bool              { return j.run.HasStarted() }
func (j *job) RestorePodSetsInfo([]podset.PodSetInfo) bool { return false }

// Suspend is never called, because Stop takes its place.
func (j *job) Suspend() {}

// Skip leaves out a nested pipeline's run, which inherits its parent's queue label.
func (j *job) Skip(context.Context) bool {
	owner := metav1.GetControllerOf(&j.run)
	return owner != nil && owner.Kind == runKind.Kind
}

func (j *job) RunWithPodSetsInfo(context.Context, []podset.PodSetInfo) error {
	j.run.Spec.Status = ""
	return nil
}

// Stop ends a released run, since Tekton cannot make one Pending again.
func (j *job) Stop(ctx context.Context, c client.Client, _ []podset.PodSetInfo, _ jobframework.StopReason, _ string) (bool, error) {
	if j.run.IsDone() || j.run.Spec.Status != "" {
		return false, nil
	}
	patch := client.MergeFromWithOptions(j.run.DeepCopy(), client.MergeFromWithOptimisticLock{})
	j.run.Spec.Status = tektonv1.PipelineRunSpecStatusStoppedRunFinally
	err := c.Patch(ctx, &j.run, patch)
	return err == nil, err
}

func (j *job) Finished(context.Context) (message string, success, finished bool) {
	if !j.run.IsDone() {
		return "", false, false
	}
	condition := j.run.Status.GetCondition(apis.ConditionSucceeded)
	return condition.Message, condition.IsTrue(), true
}

// PodSets describes no real pod: a run's pods are not known in advance, so the run itself is the unit of quota.
func (j *job) PodSets(context.Context) ([]kueue.PodSet, error) {
	one := corev1.ResourceList{marks.RunResource: resource.MustParse("1")}
	return []kueue.PodSet{{
		Name:  "run",
		Count: 1,
		Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "run", Resources: corev1.ResourceRequirements{Requests: one}},
		}}},
	}}, nil
}
