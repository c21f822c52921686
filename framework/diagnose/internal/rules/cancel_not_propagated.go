package rules

import (
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"knative.dev/pkg/apis"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/oc"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

func cancelNotPropagated() Rule {
	return Rule{
		Bug:   catalog.CancelNotPropagated(),
		Kinds: []*snapshot.Kind{deps.PipelineRuns, workloads},
		Check: func(f *Fleet, r *Result) {
			for _, hub := range f.Hubs {
				for _, run := range managedRuns(r, hub, workloads) {
					if cancelled(run) && run.DeletionTimestamp == nil {
						checkCancel(f, r, hub, run)
					}
				}
			}
		},
	}
}

func cancelled(run *tekton.PipelineRun) bool {
	return run.IsCancelled() || run.IsGracefullyCancelled() || run.IsGracefullyStopped()
}

func checkCancel(f *Fleet, r *Result, hub *snapshot.Cluster, run *tekton.PipelineRun) {
	finding := report.Finding{
		Severity: report.Error, Confidence: report.Medium,
		Summary:  "It was cancelled on the hub, which its spoke does not hear of. Cancel it on the spoke, or deploy the cancellation fix.",
		Evidence: []string{"spec.managedBy is " + multiKueue, "spec.status is " + string(run.Spec.Status)},
	}
	object := oc.Object(deps.PipelineRuns, run.Name)
	switch outcome := run.Status.GetCondition(apis.ConditionSucceeded); {
	case outcome.IsTrue():
		// Tekton refuses to change a finished run, so the cancel came first, if only by a moment.
		finding.Severity, finding.Evidence = report.Warning, append(finding.Evidence, "it ended with "+outcome.Reason)
		finding.Summary = "It was cancelled on the hub, and ran to its end on the spoke. Check what it did, and deploy the cancellation fix."
		finding.Remedy = oc.Command(hub, run.Namespace, "describe", object)
	case queued(run) && run.IsCancelled():
		finding.Severity, finding.Evidence = report.Warning, append(finding.Evidence, "it has not started")
		finding.Summary = "It was cancelled on the hub, and is still queued for a spoke, which may run it. Delete it."
		finding.Remedy = oc.Command(hub, run.Namespace, "delete", object)
	case outcome != nil && outcome.IsUnknown() && outcome.Reason == tekton.PipelineRunReasonRunning.String():
		finding.Evidence = append(finding.Evidence, "its condition is still Running")
		spoke, there := executor(f, hub, run)
		if there != nil {
			if cancelled(there) || there.IsDone() {
				return
			}
			finding.Confidence, finding.Evidence = report.High, append(finding.Evidence, "it is not cancelled on "+spoke.Name)
		} else if !run.IsCancelled() {
			// Tekton can go on saying Running while it lets a task finish.
			finding.Confidence = report.Low
		}
		finding.Remedy = oc.OnSpoke(spoke, run.Namespace, "patch", object, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"status":%q}}`, run.Spec.Status))
	default:
		return
	}
	r.found(hub, deps.PipelineRuns, run, finding)
}

// executor returns the spoke that has the run, and the run there. If none was seen, the spoke is a blank.
func executor(f *Fleet, hub *snapshot.Cluster, run *tekton.PipelineRun) (*snapshot.Cluster, *tekton.PipelineRun) {
	for _, spoke := range f.Spokes {
		there := snapshot.Get[tekton.PipelineRun](spoke, deps.PipelineRuns, run.Namespace, run.Name).First()
		if there == nil || sentFor(there) == "" {
			continue
		}
		// Another hub can have sent a run of this name. The Workload's name has a hash of the run's UID.
		if snapshot.Get[workload](hub, workloads, run.Namespace, sentFor(there)).First() != nil {
			return spoke, there
		}
	}
	return &snapshot.Cluster{}, nil
}
