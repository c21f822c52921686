package rules

import (
	"fmt"
	"regexp"
	"slices"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/pkg/apis"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/oc"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

var notFound = regexp.MustCompile(`\.tekton\.dev "([a-z0-9.-]+)" not found`)

func pipelineNotOnSpoke() Rule {
	return Rule{
		Bug:   catalog.PipelineNotOnSpoke(),
		Kinds: append(deps.OnSpokes(), deps.PipelineRuns),
		Check: func(f *Fleet, r *Result) {
			for _, hub := range f.Hubs {
				checkRuns(f, r, hub)
			}
			for _, spoke := range f.Spokes {
				checkClaims(f, r, spoke)
			}
		},
	}
}

func collectHub(hub *snapshot.Cluster) string {
	return oc.CollectLists(hub, "hub", append([]*snapshot.Kind{deps.PipelineRuns}, deps.Needed()...)...)
}

func checkRuns(f *Fleet, r *Result, hub *snapshot.Cluster) {
	for _, run := range managedRuns(r, hub, deps.Pipelines, deps.Tasks) {
		switch outcome := run.Status.GetCondition(apis.ConditionSucceeded); {
		case outcome.IsFalse() && outcome.Reason == tekton.PipelineRunReasonCouldntGetPipeline.String():
			checkFailedRun(f, r, hub, run, closure.Pipeline)
		case outcome.IsFalse() && outcome.Reason == tekton.PipelineRunReasonCouldntGetTask.String():
			checkFailedRun(f, r, hub, run, closure.Task)
		case queued(run):
			checkQueuedRun(f, r, hub, run)
		}
	}
}

// needsOf walks a run on the hub.
func needsOf(r *Result, hub *snapshot.Cluster, run *tekton.PipelineRun) *closure.Tree {
	tree, err := deps.Walk(run, func(ref closure.Ref) *unstructured.Unstructured {
		seen := deps.Look(hub, ref)
		if seen.Object == nil && !seen.Absent() && ref.Kind.IsDefinition() {
			r.unchecked(hub, seen.Why, collectHub(hub))
		}
		return seen.Object
	})
	if err != nil {
		r.unchecked(hub, fmt.Sprintf("PipelineRun %s/%s: %v", run.Namespace, run.Name, err), "")
		return &closure.Tree{}
	}
	return tree
}

func checkFailedRun(f *Fleet, r *Result, hub *snapshot.Cluster, run *tekton.PipelineRun, kind closure.Kind) {
	outcome := run.Status.GetCondition(apis.ConditionSucceeded)
	tree, confidence := needsOf(r, hub, run), report.High
	var wanted []closure.Ref
	for _, need := range tree.Needs() {
		if need.Kind == kind {
			wanted = append(wanted, need.Ref)
		}
	}
	match := notFound.FindStringSubmatch(outcome.Message)
	switch {
	case match != nil:
		if wanted = slices.DeleteFunc(wanted, func(ref closure.Ref) bool { return ref.Name != match[1] }); len(wanted) == 0 {
			wanted = []closure.Ref{{Kind: kind, Namespace: run.Namespace, Name: match[1]}}
		}
	case len(wanted) == 0 || slices.ContainsFunc(tree.Unknowns(), func(n *closure.Node) bool { return n.Kind == kind }):
		// A remote resolver fails for reasons of its own.
		return
	case len(wanted) > 1:
		confidence = report.Medium
	}

	evidence := []string{"spec.managedBy is " + multiKueue, fmt.Sprintf("it failed with %s: %s", outcome.Reason, outcome.Message)}
	for _, ref := range wanted {
		seen := deps.Look(hub, ref)
		if seen.Object == nil {
			// If the hub lacks it too, the name is mistyped, and the run would fail on any cluster.
			if !seen.Absent() {
				r.unchecked(hub, seen.Why, collectHub(hub))
			}
			return
		}
		evidence = append(evidence, fmt.Sprintf("the hub has %s", ref))
		if made, end := seen.Object.GetCreationTimestamp(), run.Status.CompletionTime; end != nil && made.After(end.Time) {
			confidence, evidence = report.Low, append(evidence, "but it was created after the run failed, at "+stamp(made.Time))
		}
	}
	// The definition that Tekton missed is only the first failure: the remedy covers those behind it.
	var remedy []string
	for _, spoke := range f.Spokes {
		for _, lack := range compareRun(r, hub, spoke, tree, nil) {
			evidence, remedy = append(evidence, lack.fact), append(remedy, lack.remedy)
		}
	}
	if len(remedy) == 0 {
		for _, need := range tree.Needs() {
			if len(f.Spokes) == 0 && deps.Supplies(need.Ref, run) && !need.Optional && !slices.Contains(wanted, need.Ref) && deps.Look(hub, need.Ref).Object != nil {
				wanted = append(wanted, need.Ref)
			}
		}
		for _, ref := range wanted {
			remedy = append(remedy, copyCommand(hub, &snapshot.Cluster{}, ref, "create"))
		}
	}
	r.found(hub, deps.PipelineRuns, run, report.Finding{
		Severity: report.Error, Confidence: confidence, Evidence: evidence, Remedy: lines(remedy...),
		Summary: fmt.Sprintf("It failed on a spoke that lacked its %s, which MultiKueue does not copy. "+
			"Copy what it needs to each spoke, or deploy the pipelinedeps fix, and run it again.", kind),
	})
}

// copyCommand leaves out all that ties an object to the hub. A claim arrives empty.
func copyCommand(hub, spoke *snapshot.Cluster, ref closure.Ref, verb string) string {
	filter := `.metadata |= {name, namespace, labels, annotations}`
	switch ref.Kind {
	case closure.Claim:
		filter = `del(.status, .spec.volumeName) | .metadata |= {name, namespace, labels}`
	case closure.ServiceAccount:
		filter = `del(.secrets, .imagePullSecrets) | .metadata |= {name, namespace, labels}`
	}
	return oc.Copy(hub, spoke, deps.KindOf(ref), ref.Namespace, ref.Name, filter, verb)
}
