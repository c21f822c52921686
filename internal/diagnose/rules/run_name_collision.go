package rules

import (
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/oc"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func runNameCollision() Rule {
	return Rule{
		Bug:   catalog.RunNameCollision(),
		Kinds: []*snapshot.Kind{deps.PipelineRuns, queueing.Workloads},
		Check: func(f *snapshot.Fleet, r *Result) {
			for _, hub := range f.Hubs {
				for _, run := range offeredRuns(f, r, waitingRuns(r, hub), collectRuns) {
					checkNamesakes(f, r, run)
				}
			}
		},
	}
}

func collectRuns(spoke *snapshot.Cluster) string {
	return oc.CollectLists(spoke, "runs", deps.PipelineRuns, queueing.Workloads)
}

func checkNamesakes(f *snapshot.Fleet, r *Result, run waitingRun) {
	finding := report.Finding{
		Severity: report.Warning, Confidence: report.Medium, Evidence: []string{run.offered()},
		Summary: "A spoke has another run of its name, and cannot take it. Run it again under another name, or look at that run and delete it.",
	}
	var remedy []string
	for _, spoke := range f.Spokes {
		found := snapshot.Get[tekton.PipelineRun](spoke, deps.PipelineRuns, run.Namespace, run.Name)
		namesake := found.First()
		if namesake == nil && found.Sight < snapshot.Loose {
			r.unchecked(spoke, found.Why, collectRuns(spoke))
		}
		if namesake == nil || upstream.SentFor(namesake) == run.workload.Name {
			continue
		}
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s has a run of this name that was not sent for that Workload", spoke.Name))
		if snapshot.Get[queueing.Workload](spoke, queueing.Workloads, run.Namespace, run.workload.Name).First().Is(queueing.Admitted) {
			finding.Severity, finding.Confidence = report.Error, report.High
			finding.Evidence = append(finding.Evidence, spoke.Name+" has admitted the Workload, so MultiKueue tries no other spoke")
		}
		// The spoke's run is someone's own, so the remedy only shows it.
		remedy = append(remedy, oc.OnSpoke(spoke, run.Namespace, "describe", oc.Object(deps.PipelineRuns, run.Name)))
	}
	if finding.Remedy = lines(remedy...); len(remedy) > 0 {
		r.found(run.hub, deps.PipelineRuns, run, finding)
	}
}
