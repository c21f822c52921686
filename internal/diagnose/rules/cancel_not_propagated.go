package rules

import (
	"fmt"
	"slices"
	"time"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"knative.dev/pkg/apis"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/oc"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func cancelNotPropagated() Rule {
	return Rule{
		Bug:   catalog.CancelNotPropagated(),
		Kinds: []*snapshot.Kind{deps.PipelineRuns, queueing.Workloads},
		Check: func(f *snapshot.Fleet, r *Result) {
			for _, hub := range f.Hubs {
				checkCancels(f, r, hub)
			}
		},
	}
}

func checkCancels(f *snapshot.Fleet, r *Result, hub *snapshot.Cluster) {
	var young []string
	index := queueing.NewIndex(hub)
	for _, run := range managedRuns(r, hub, queueing.Workloads) {
		if upstream.CancelForce(run.Spec.Status) == 0 || run.DeletionTimestamp != nil || obeyed(run) {
			continue
		}
		w, _ := index.Of(deps.PipelineRuns.Name, run)
		evicted, certain := eviction(run, w)
		if evicted {
			continue
		}
		finding := report.Finding{
			Severity: report.Warning, Confidence: report.Medium,
			Evidence: []string{"spec.managedBy is " + queueing.MultiKueue, "spec.status is " + string(run.Spec.Status)},
		}
		switch {
		case run.IsDone():
			describeEnded(&finding, hub, run)
		case !queued(run):
			if !describeRunning(&finding, f, hub, run, w) {
				continue
			}
		case f.Recent(hub, cancelledAt(run)):
			young = append(young, nameOf(run))
			continue
		default:
			finding.Evidence = append(finding.Evidence, "it has not started")
			finding.Summary = "It was cancelled on the hub, and is still queued for a spoke, which may run it. Save and delete it."
			finding.Remedy = oc.SaveAndDelete(hub, deps.PipelineRuns, run.Namespace, run.Name)
		}
		if !certain && (w == nil || queued(run)) {
			finding.Confidence = report.Low
			finding.Summary = "It was stopped on the hub, which no spoke hears of. If Kueue did that, nothing is wrong. The command below tells."
			finding.Evidence = append(finding.Evidence, "Kueue sets the same value when it evicts a run, and the dump has no managedFields to show who did")
			finding.Remedy = oc.Command(hub, run.Namespace, "get", oc.Object(deps.PipelineRuns, run.Name), "-o", "yaml", "--show-managed-fields") + " | spokeproof diagnose --hub -"
		}
		r.found(hub, deps.PipelineRuns, run, finding)
	}
	r.tooSoon(f, hub, "cancelled, queued PipelineRuns", young)
}

// eviction tells Kueue's eviction from a user's cancel. Without managedFields, which "oc get" leaves out, it goes by the
// Workload. That is not certain, since Kueue also stops a run whose Workload is gone or was never admitted.
func eviction(run *tekton.PipelineRun, w *queueing.Workload) (evicted, certain bool) {
	switch {
	case !run.IsGracefullyStopped():
		return false, true
	case len(upstream.SpecStatusManagers(run)) > 0:
		return upstream.RunEvicted(run), true
	}
	// The condition stays, as False, once the Workload has quota again.
	return w.Condition("Evicted") != nil, false
}

// cancelledAt is the latest time at which spec.status may have been set, or else the run's creation.
func cancelledAt(run *tekton.PipelineRun) time.Time {
	latest := run.CreationTimestamp.Time
	for _, entry := range upstream.SpecStatusManagers(run) {
		if entry.Time != nil && entry.Time.After(latest) {
			latest = entry.Time.Time
		}
	}
	return latest
}

// obeyed reports whether the run's status shows that Tekton has heard of the cancel, or that it ended before any spoke ran it.
func obeyed(run *tekton.PipelineRun) bool {
	outcome := run.Status.GetCondition(apis.ConditionSucceeded)
	if outcome == nil || outcome.IsTrue() {
		return false
	}
	switch tekton.PipelineRunReason(outcome.Reason) {
	case tekton.PipelineRunReasonCancelled, tekton.PipelineRunReasonCouldntCancel:
		return true
	case tekton.PipelineRunReasonCancelledRunningFinally:
		return !run.IsCancelled()
	case tekton.PipelineRunReasonStoppedRunningFinally:
		return run.IsGracefullyStopped()
	}
	spared := func(task tekton.SkippedTask) bool {
		return task.Reason == tekton.GracefullyCancelledSkip || task.Reason == tekton.GracefullyStoppedSkip
	}
	return run.IsDone() && !run.HasStarted() || !run.IsCancelled() && slices.ContainsFunc(run.Status.SkippedTasks, spared)
}

// describeEnded relies on Tekton's refusal to change a finished run: the cancel came first, if only by a moment.
func describeEnded(finding *report.Finding, hub *snapshot.Cluster, run *tekton.PipelineRun) {
	outcome := run.Status.GetCondition(apis.ConditionSucceeded)
	finding.Summary = "It was cancelled on the hub, and ran to its end on the spoke. Check what it did, and deploy the cancellation fix."
	finding.Evidence = append(finding.Evidence, "it ended with "+outcome.Reason)
	finding.Remedy = oc.Command(hub, run.Namespace, "describe", oc.Object(deps.PipelineRuns, run.Name))
	if outcome.IsFalse() && !run.IsCancelled() {
		finding.Confidence = report.Low
		finding.Evidence = append(finding.Evidence, "a graceful cancel that arrives can end so too, but no task was skipped for it")
	}
}

// describeRunning returns false if the spoke shows that the cancel has arrived, or that the run is over.
func describeRunning(finding *report.Finding, f *snapshot.Fleet, hub *snapshot.Cluster, run *tekton.PipelineRun, w *queueing.Workload) bool {
	finding.Severity = report.Error
	finding.Summary = "It was cancelled on the hub, which its spoke does not hear of. Cancel it on the spoke, or deploy the cancellation fix."
	fact := "it has started, and has not ended"
	if outcome := run.Status.GetCondition(apis.ConditionSucceeded); outcome != nil {
		fact = "its condition is still " + outcome.Reason
	}
	finding.Evidence = append(finding.Evidence, fact)
	spoke, there := executor(f, hub, run)
	switch {
	case there != nil && (there.IsDone() || upstream.CancelForce(there.Spec.Status) >= upstream.CancelForce(run.Spec.Status)):
		return false
	case there != nil && upstream.CancelForce(there.Spec.Status) > 0:
		finding.Confidence, finding.Evidence = report.High, append(finding.Evidence, fmt.Sprintf("on %s it is only %s", spoke.Name, there.Spec.Status))
	case there != nil:
		finding.Confidence, finding.Evidence = report.High, append(finding.Evidence, "it is not cancelled on "+spoke.Name)
	case run.IsGracefullyStopped():
		// Such a stop lets the running tasks finish, so up to now the run may have done no more than was asked.
		finding.Confidence = report.Low
	}
	if there == nil && w.Spoke() != "" {
		finding.Evidence = append(finding.Evidence, "its Workload is on the MultiKueueCluster "+w.Spoke())
	}
	finding.Remedy = oc.OnSpoke(spoke, run.Namespace, "patch", oc.Object(deps.PipelineRuns, run.Name), "--type=merge", "-p", fmt.Sprintf(`{"spec":{"status":%q}}`, run.Spec.Status))
	return true
}

// executor returns the spoke that has the run, and the run there. If none was seen, the spoke is a blank.
func executor(f *snapshot.Fleet, hub *snapshot.Cluster, run *tekton.PipelineRun) (*snapshot.Cluster, *tekton.PipelineRun) {
	for _, spoke := range f.Spokes {
		there := snapshot.Get[tekton.PipelineRun](spoke, deps.PipelineRuns, run.Namespace, run.Name).First()
		if there == nil || upstream.SentFor(there) == "" {
			continue
		}
		// Another hub can have sent a run of this name. The Workload's name has a hash of the run's UID.
		if snapshot.Get[queueing.Workload](hub, queueing.Workloads, run.Namespace, upstream.SentFor(there)).First() != nil {
			return spoke, there
		}
	}
	return &snapshot.Cluster{}, nil
}
