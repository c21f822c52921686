package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/apis"

	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
)

// A job is anything that Kueue queues, on one cluster. Of a kind other than Job and PipelineRun, only the metadata is read.
type job struct {
	place
	meta      *metav1.ObjectMeta
	managedBy string
	// suspended is true while it waits to be started, and started once it has made a pod.
	suspended, started bool
	// ready is true if it has pods, and all of them are ready.
	ready bool
	// idle is true of a Job that has no pod just now, and of a run whose tasks have yet to be looked at.
	idle bool
	// since is when it was last started, or else created.
	since time.Time
	// outcome is empty until it has finished.
	outcome string
	// status is a few words for the path.
	status string
}

// batchJob has the fields that are read of a Job.
type batchJob struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Suspend   bool   `json:"suspend"`
		ManagedBy string `json:"managedBy"`
		TTL       *int64 `json:"ttlSecondsAfterFinished"`
	} `json:"spec"`
	Status struct {
		Conditions     []metav1.Condition `json:"conditions"`
		StartTime      metav1.Time        `json:"startTime"`
		CompletionTime metav1.Time        `json:"completionTime"`
		Active         int                `json:"active"`
		Ready          int                `json:"ready"`
		Succeeded      int                `json:"succeeded"`
		Failed         int                `json:"failed"`
	} `json:"status"`
}

// ended returns the condition with which the Job has finished, or nil.
func (j *batchJob) ended() *metav1.Condition {
	for i, c := range j.Status.Conditions {
		if (c.Type == "Complete" || c.Type == "Failed") && c.Status == metav1.ConditionTrue {
			return &j.Status.Conditions[i]
		}
	}
	return nil
}

// job is get for a job of any kind.
func (t *trace) job(at place) (_ *job, absent bool) {
	switch at.kind {
	case jobs:
		object, absent := get[batchJob](t, at)
		return ofJob(at.cluster, object), absent
	case deps.PipelineRuns:
		object, absent := get[tekton.PipelineRun](t, at)
		return ofRun(at.cluster, object), absent
	}
	object, absent := get[metav1.PartialObjectMetadata](t, at)
	if object == nil {
		return nil, absent
	}
	return &job{place: at, meta: &object.ObjectMeta, started: true, status: "exists"}, false
}

func ofJob(c *snapshot.Cluster, object *batchJob) *job {
	if object == nil {
		return nil
	}
	status := object.Status
	j := &job{
		place: placeOf(c, jobs, object), meta: &object.ObjectMeta, managedBy: object.Spec.ManagedBy, suspended: object.Spec.Suspend,
		started: status.Active+status.Succeeded+status.Failed > 0, ready: status.Ready > 0 && status.Ready >= status.Active, status: "is suspended",
		idle: status.Active == 0, since: latest(object.CreationTimestamp.Time, status.StartTime.Time),
	}
	if failed := meta.FindStatusCondition(status.Conditions, "Failed"); failed != nil && failed.Status == metav1.ConditionTrue {
		j.outcome = fmt.Sprintf("failed (%s): %s", failed.Reason, failed.Message)
	} else if meta.IsStatusConditionTrue(status.Conditions, "Complete") {
		j.outcome = "succeeded"
	} else if !j.suspended {
		j.status = fmt.Sprintf("has %d of %d active pods ready", status.Ready, status.Active)
	}
	j.status = cmp.Or(j.outcome, j.status)
	return j
}

func ofRun(c *snapshot.Cluster, run *tekton.PipelineRun) *job {
	if run == nil {
		return nil
	}
	j := &job{
		place: placeOf(c, deps.PipelineRuns, run), meta: &run.ObjectMeta, managedBy: ptr.Deref(run.Spec.ManagedBy, ""),
		suspended: run.IsPending(), started: run.HasStarted(), status: "has not started", idle: true, since: run.CreationTimestamp.Time,
	}
	switch last := run.Status.GetCondition(apis.ConditionSucceeded); {
	case last.IsTrue():
		j.outcome = "succeeded"
	case last.IsFalse():
		j.outcome = fmt.Sprintf("failed (%s): %s", last.Reason, last.Message)
	case last != nil && j.started:
		j.status = fmt.Sprintf("is %s: %s", last.Reason, last.Message)
	}
	j.status = cmp.Or(j.outcome, j.status)
	return j
}

// known reports whether more than the job's metadata is read.
func (j *job) known() bool { return j != nil && (j.kind == jobs || j.kind == deps.PipelineRuns) }

// ownerOf returns where a Workload's job is on a cluster.
func ownerOf(c *snapshot.Cluster, w *queueing.Workload) (at place, owned bool) {
	owner := w.Owner()
	if owner == nil {
		return at, false
	}
	return place{c, queueing.KindOf(owner.APIVersion, owner.Kind), w.Namespace, owner.Name}, true
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// lastEvent returns an object's latest event of one reason, or an empty one. Events expire, so none is no gap.
func (t *trace) lastEvent(at place, object metav1.Object, reason string) *corev1.Event {
	found := find[corev1.Event](t.branch(), at.cluster, snapshot.Query{Kind: events, Namespace: at.namespace, Field: "reason=" + reason + ",involvedObject.name=" + at.name})
	own := slices.DeleteFunc(found.Items, func(e *corev1.Event) bool {
		return e.Reason != reason || e.InvolvedObject.Name != at.name || e.InvolvedObject.UID != object.GetUID()
	})
	if len(own) == 0 {
		return &corev1.Event{}
	}
	return slices.MaxFunc(own, func(a, b *corev1.Event) int {
		return cmp.Or(a.LastTimestamp.Compare(b.LastTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
}
