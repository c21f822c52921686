package rules

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/oc"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

// longestRunName leaves room, in a label, for the prefix and the hash that make a Workload's name.
const longestRunName = validation.LabelValueMaxLength - len("pipelinerun--12345")

func longRunName() Rule {
	return Rule{
		Bug:   catalog.LongRunName(),
		Kinds: []*snapshot.Kind{deps.PipelineRuns, workloads},
		Check: func(f *Fleet, r *Result) {
			for _, run := range waitingRuns(f, r) {
				if len(run.Name) > longestRunName {
					checkLongName(r, run)
				}
			}
		},
	}
}

func checkLongName(r *Result, run waitingRun) {
	finding := report.Finding{
		Severity: report.Error, Confidence: report.Medium,
		Summary: fmt.Sprintf("Its name is too long for MultiKueue to create it on a spoke. Delete it, which frees its quota, and "+
			"run it again under a name of at most %d characters, or turn on Kueue's ShortWorkloadNames feature gate.", longestRunName),
		Evidence: []string{fmt.Sprintf("it has not started, and its name has %d characters", len(run.Name))},
		Remedy:   oc.Command(run.hub, run.Namespace, "describe", oc.Object(deps.PipelineRuns, run.Name)),
	}
	switch w := run.workload; {
	case w == nil:
		finding.Evidence = append(finding.Evidence, "its Workload was not seen, so ShortWorkloadNames may be on")
	case len(w.Name) <= validation.LabelValueMaxLength || w.Status.Cluster != "":
		// One of Kueue's feature gates is on.
		return
	case !w.is("QuotaReserved"):
		finding.Severity = report.Warning
		finding.Evidence = append(finding.Evidence, "it waits for the hub's quota now, and will stall once it has that")
	default:
		finding.Confidence = report.High
		finding.Evidence = append(finding.Evidence, run.offered(), fmt.Sprintf("that name has %d characters, and a label holds %d", len(w.Name), validation.LabelValueMaxLength))
		finding.Remedy = oc.Command(run.hub, run.Namespace, "delete", oc.Object(deps.PipelineRuns, run.Name))
	}
	r.found(run.hub, deps.PipelineRuns, run, finding)
}
