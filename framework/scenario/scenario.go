// Package scenario describes an experiment on a fleet once, for all that run it: the reproduce, fix and control specs,
// the crash sweep, and "spokeproof conform". A scenario asserts nothing. It observes, and gives a [Verdict].
package scenario

import (
	"context"
	"fmt"

	"github.com/spokeproof/spokeproof/framework/catalog"
)

// Scenario is one experiment. It may be run many times, and at the same time, so its state belongs in its [Trial].
type Scenario struct {
	// Name says what is tried, such as "a run with a name of 46 characters".
	Name     string
	Requires Requirements
	// Plan declares with [Env.Add] every object that the steps may create, and returns the steps. It may read
	// from the clusters, and must not write: conform shows the objects to the user first.
	Plan func(ctx context.Context, env *Env) (Trial, error)
	// Controls are nearby cases that are NotAffected with and without a fix. Unless they all are, conform gives no
	// verdict. It runs them first, and in the scenario's own Env, so their objects need names of their own.
	// With [Requirements.OwnQueues], each gets another Env.
	Controls []Scenario
}

// Requirements are what a scenario needs beyond a hub with a namespace.
type Requirements struct {
	// Spokes gives the Env its spokes, each with the namespace.
	Spokes bool
	// Queue adds an active LocalQueue on each cluster, named as the namespace is, through which MultiKueue
	// dispatches. It implies Spokes.
	Queue bool
	// OwnQueues is for a scenario that makes ClusterQueues and connections to the spokes itself, and may wait for
	// the hub to give up on a spoke. It implies Spokes. On a user's clusters it runs only if the user allows it.
	OwnQueues bool
	// StandIns are those that conform runs when it starts a fleet. Specs run their own.
	StandIns []string
	// DestroyCommand asks for [Env.DestroyCommand]. Such a scenario never runs on a user's clusters.
	DestroyCommand bool
}

// Needs returns the smallest fleet that meets the requirements.
func (r Requirements) Needs() catalog.Needs {
	return catalog.Needs{Spokes: r.Spokes}.Union(catalog.Needs{Pipelines: r.Queue, ShortTimeouts: r.OwnQueues})
}

// Trial is one run of a scenario: its objects, and what has been observed.
type Trial interface {
	// Steps creates the objects, acts on them and records what happens. The symptom is an observation, not an error:
	// an error means that the steps could not be completed.
	Steps(ctx context.Context) error
	// Verdict judges what Steps recorded, and gives the reason. It does not read from the clusters.
	Verdict() (verdict Verdict, reason string)
}

// Verdict says whether a trial showed the bug.
type Verdict string

const (
	// Affected means that the symptom appeared.
	Affected Verdict = "affected"
	// NotAffected means that the expected result appeared. The mere absence of the symptom is not enough.
	NotAffected Verdict = "not-affected"
	// Inconclusive means anything else.
	Inconclusive Verdict = "inconclusive"
)

// Run runs a trial's steps, and returns its verdict.
func Run(ctx context.Context, trial Trial) (verdict Verdict, reason string) {
	if err := trial.Steps(ctx); err != nil {
		return Inconclusive, err.Error()
	}
	return trial.Verdict()
}

var registered = map[string]Scenario{}

// Register adds a bug to the catalogue, with the scenario by which conform judges it. Call it from an init function.
// It panics if the bug already has a scenario, or if its specs would get a fleet that the scenario cannot run on.
func Register(bug catalog.Bug, scenario Scenario) {
	catalog.Register(bug)
	if _, twice := registered[bug.ID]; twice {
		panic(fmt.Errorf("scenario: %s already has a scenario", bug.ID))
	}
	if needs := scenario.Requires.Needs(); bug.Needs.Union(needs) != bug.Needs.Union(bug.Needs) {
		panic(fmt.Errorf("scenario: the needs of %s must include those of its scenario, %+v", bug.ID, needs))
	}
	registered[bug.ID] = scenario
}

// For returns the scenario that was registered for a bug. Importing the package suites registers the built-in ones.
func For(bug catalog.Bug) (Scenario, bool) {
	scenario, found := registered[bug.ID]
	return scenario, found
}
