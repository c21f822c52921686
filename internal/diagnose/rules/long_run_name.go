package rules

import (
	"fmt"
	"sync"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/oc"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// longestRunName leaves room, in a label, for the prefix and the hash that make a Workload's name.
const longestRunName = validation.LabelValueMaxLength - len("pipelinerun--12345")

func longRunName() Rule {
	return Rule{
		Bug:   catalog.LongRunName(),
		Kinds: []*snapshot.Kind{deps.PipelineRuns, queueing.Workloads, queueing.Deployments, deps.ConfigMaps},
		Check: func(f *snapshot.Fleet, r *Result) {
			for _, hub := range f.Hubs {
				checkLongNames(f, r, hub)
			}
		},
	}
}

func checkLongNames(f *snapshot.Fleet, r *Result, hub *snapshot.Cluster) {
	var young []string
	cured := sync.OnceValue(func() bool { return takesLongNames(f, hub) })
	for _, run := range waitingRuns(r, hub) {
		w := run.workload
		if len(run.Name) <= longestRunName || w != nil && len(w.Name) <= validation.LabelValueMaxLength || w.Spoke() != "" {
			continue
		}
		switch at := progressOnSpokes(f, run); {
		case at.created:
		case cured() && at.stalled != nil:
			r.unchecked(hub, fmt.Sprintf("Kueue seems to take long names, yet %s has admitted the Workload of PipelineRun %s and lacks the run. Kueue's log says why",
				at.stalled.Name, nameOf(run)), "")
		case cured():
		case f.Recent(hub, run.CreationTimestamp.Time) || w.Is(queueing.QuotaReserved) && f.Recent(hub, w.Since(queueing.QuotaReserved)):
			young = append(young, nameOf(run))
		default:
			r.found(hub, deps.PipelineRuns, run, longName(run, at))
		}
	}
	r.tooSoon(f, hub, "PipelineRuns with long names", young)
}

// progress is how far the spokes have got with a waiting run.
type progress struct {
	// queued is true if a spoke has the Workload, and has yet to admit it or has only just done so.
	queued bool
	// stalled is a spoke that admitted the Workload before the grace period, and has no run of the name.
	stalled *snapshot.Cluster
	// created is true if MultiKueue has made the run on a spoke, which the hub has yet to show.
	created bool
}

func progressOnSpokes(f *snapshot.Fleet, run waitingRun) (at progress) {
	if !run.workload.Is(queueing.QuotaReserved) {
		return at
	}
	for _, spoke := range f.Spokes {
		w := snapshot.Get[queueing.Workload](spoke, queueing.Workloads, run.Namespace, run.workload.Name).First()
		switch there := snapshot.Get[tekton.PipelineRun](spoke, deps.PipelineRuns, run.Namespace, run.Name); {
		case there.First() != nil:
			at.created = at.created || upstream.SentFor(there.First()) == run.workload.Name
		case w == nil:
		case !w.Is(queueing.Admitted) || f.Recent(spoke, w.Since(queueing.Admitted)):
			at.queued = true
		case there.Sight >= snapshot.Loose:
			at.stalled = spoke
		}
	}
	return at
}

// longName advises deleting a run only where a spoke shows the stall. On the hub alone, a run that a newer Kueue
// will dispatch once a spoke has quota looks the same.
func longName(run waitingRun, at progress) report.Finding {
	cure := fmt.Sprintf("run it again under a name of at most %d characters. "+
		"Kueue takes longer ones with the feature gate %s, which is on by default from 0.18.", longestRunName, upstream.AnnotationsGate)
	finding := report.Finding{
		Severity: report.Error, Confidence: report.Medium,
		Summary:  "Its name may be too long for MultiKueue to create it on a spoke. If it stalls, " + cure,
		Evidence: []string{fmt.Sprintf("it has not started, and its name has %d characters", len(run.Name))},
		Remedy:   oc.Command(run.hub, run.Namespace, "describe", oc.Object(deps.PipelineRuns, run.Name)),
	}
	add := func(facts ...string) { finding.Evidence = append(finding.Evidence, facts...) }
	w := run.workload
	if w.Is(queueing.QuotaReserved) {
		add(run.offered(), fmt.Sprintf("that name has %d characters, and a label holds %d", len(w.Name), validation.LabelValueMaxLength))
	}
	switch {
	case at.stalled != nil:
		add(at.stalled.Name + " has admitted the Workload, and lacks the run")
		finding.Confidence, finding.Remedy = report.High, oc.SaveAndDelete(run.hub, deps.PipelineRuns, run.Namespace, run.Name)
		finding.Summary = "Its name is too long for MultiKueue to create it on a spoke. Save and delete it, which frees its quota, and " + cure
		return finding
	case w == nil:
		add("its Workload was not seen, and may have a shorter name")
	case w.Obstacle() != "":
		add(w.Obstacle())
		finding.Severity, finding.Remedy = report.Warning, oc.Command(run.hub, run.Namespace, "describe", oc.Object(queueing.Workloads, w.Name))
		finding.Summary = "It is stuck on the hub for another cause, which a shorter name does not cure. Its name may stall it next. Mend that cause, and " + cure
	case !w.Is(queueing.QuotaReserved):
		add("it waits for the hub's quota now")
		finding.Severity = report.Warning
	case at.queued:
		add("it waits for a spoke's quota now")
		finding.Severity = report.Warning
	default:
		add("no spoke was seen to admit the Workload, so it may only be short of their quota; --spoke tells")
	}
	add("nothing that was seen shows that this hub's Kueue takes long names")
	return finding
}
