package preflight

import (
	"cmp"
	"fmt"
	"slices"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

type checker struct {
	runs   []*tekton.PipelineRun
	files  map[closure.Ref]*unstructured.Unstructured
	hub    *snapshot.Cluster
	spokes []*snapshot.Cluster
	// hubUnseen says what the hub could not be asked.
	hubUnseen []string
}

func (c *checker) checkAll() (runs []Run, _ error) {
	for _, run := range c.runs {
		name := cmp.Or(run.Name, run.GenerateName)
		tree, err := deps.Walk(run, c.effective)
		if err != nil {
			return nil, fmt.Errorf("PipelineRun %q: %w", name, err)
		}
		out := Run{Name: name, Namespace: run.Namespace, Dependencies: []Dependency{}, Spokes: []Verdict{}}
		for _, need := range tree.Needs() {
			_, from, _ := c.wanted(need.Ref)
			out.Dependencies = append(out.Dependencies, Dependency{
				Kind: string(need.Kind), Namespace: need.Namespace, Name: need.Name, Optional: need.Optional, Source: from,
			})
		}
		for _, spoke := range c.spokes {
			out.Spokes = append(out.Spokes, c.judge(run, spoke, out.Dependencies))
		}
		for _, node := range tree.Unknowns() {
			out.Dependencies = append(out.Dependencies, Dependency{
				Kind: string(node.Kind), Namespace: node.Namespace, Name: node.Name, Optional: node.Optional, Unknown: node.Unknown,
			})
		}
		out.tree = c.draw(tree, out)
		runs = append(runs, out)
	}
	return runs, nil
}

func (d Dependency) ref() closure.Ref {
	return closure.Ref{Kind: closure.Kind(d.Kind), Namespace: d.Namespace, Name: d.Name}
}

// wanted returns the version that the run's author means, and where it is from, or why the hub could not say.
func (c *checker) wanted(ref closure.Ref) (_ *unstructured.Unstructured, from, unseen string) {
	if object := c.files[ref]; object != nil {
		return object, "files", ""
	}
	if c.hub == nil {
		return nil, "", ""
	}
	seen := deps.Look(c.hub, ref)
	switch {
	case seen.Object != nil:
		return seen.Object, c.hub.Name, ""
	case !seen.Absent() && c.hub.Live:
		unseen = c.hub.Name + ": " + seen.Why
		c.hubUnseen = appendNew(c.hubUnseen, unseen)
	}
	return nil, "", unseen
}

// effective falls back on the spokes, so that a definition that only they have is followed too.
func (c *checker) effective(ref closure.Ref) *unstructured.Unstructured {
	object, _, _ := c.wanted(ref)
	for _, spoke := range c.spokes {
		if object == nil {
			object = deps.Look(spoke, ref).Object
		}
	}
	return object
}

// judge also adds each dependency's state on the spoke.
func (c *checker) judge(run *tekton.PipelineRun, spoke *snapshot.Cluster, dependencies []Dependency) Verdict {
	verdict := Verdict{Spoke: spoke.Name, Problems: []string{}, Unchecked: []string{}}
	served, _ := deps.Served(spoke, run)
	if queue := run.Labels[deps.QueueLabel]; queue != "" {
		if found := snapshot.Get[deps.LocalQueue](spoke, deps.LocalQueues, run.Namespace, queue); found.First() == nil && found.Sight >= snapshot.Complete {
			verdict.Problems = append(verdict.Problems, fmt.Sprintf("LocalQueue %s/%s is missing", run.Namespace, queue))
		}
	}
	for i := range dependencies {
		d := &dependencies[i]
		wanted, _, unseen := c.wanted(d.ref())
		state := stateOn(spoke, d.ref(), wanted, served && deps.Supplies(d.ref(), run))
		d.Spokes = append(d.Spokes, state)
		switch {
		case state.Status == Different:
			verdict.Problems = append(verdict.Problems, fmt.Sprintf("%s is different, %s", d.ref(), state.Detail))
		case d.Optional:
		case state.Status == Missing && state.Detail != "":
			verdict.Problems = append(verdict.Problems, fmt.Sprintf("%s is missing: %s", d.ref(), state.Detail))
		case state.Status == Missing:
			verdict.Problems = append(verdict.Problems, fmt.Sprintf("%s is missing", d.ref()))
		case state.Status == Unchecked:
			verdict.Unchecked = appendNew(verdict.Unchecked, state.Detail)
		case unseen != "" && (d.ref().Kind.IsDefinition() || d.ref().Kind == closure.ConfigMap):
			verdict.Unchecked = appendNew(verdict.Unchecked, unseen)
		}
	}
	return verdict
}

func stateOn(spoke *snapshot.Cluster, ref closure.Ref, wanted *unstructured.Unstructured, supplied bool) State {
	seen, state := deps.Look(spoke, ref), State{Spoke: spoke.Name, Status: Present}
	supplied = supplied && wanted != nil
	// Files that someone offers as a spoke are taken at their word. A tool's dump is not, and Secrets are in neither.
	offered := !spoke.Live && !spoke.Inspected && ref.Kind != closure.Secret
	switch {
	case seen.Object != nil:
		if wanted == nil {
			break
		}
		if field := deps.Difference(ref, wanted, seen.Object); field != "" && supplied && deps.IsCopy(seen.Object) {
			state.Status = Supplied
		} else if field != "" {
			state.Status, state.Detail = Different, "first at "+field
		}
	case deps.Automatic(ref) && !spoke.Live:
		state.Detail = "every namespace has it"
	case !seen.Absent() && !offered:
		state.Status, state.Detail = Unchecked, seen.Why
	case deps.Automatic(ref):
		state.Status, state.Detail = Missing, "does the namespace exist?"
	case supplied:
		state.Status = Supplied
	default:
		state.Status, state.Detail = Missing, seen.Why
	}
	return state
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
