// Package explore looks for bugs in MultiKueue that nobody has reported. It records the events of a few ordinary
// workloads, runs them again with disturbances at those events, and judges each run by invariants that know no bug.
package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spokeproof/spokeproof/internal/faultplan"
)

// maxSteps is how many disturbances a plan has at most.
const maxSteps = 3

// Step is a disturbance, by its name, at the next occurrence of an event.
type Step = faultplan.Step[string, string]

// Plan is all that decides a trial.
type Plan struct {
	Workload string `json:"workload"`
	Steps    []Step `json:"steps"`
}

// The events of a workload itself. The others are Kueue's writes to a spoke.
const (
	beforeSubmit  = "before the Job is submitted"
	beforeApprove = "before the other check passes"
	whileRunning  = "while the Job runs"
	beforeExit    = "just before the pod ends"
	beforeLifting = "before the faults are lifted"
	atOnce        = "right after that"
)

var workloadEvents = []string{beforeSubmit, beforeApprove, whileRunning, beforeExit, beforeLifting, atOnce}

// A workload is an ordinary use of MultiKueue. Its one Job is admitted by the first spoke.
type workload struct {
	name, words string
	// alone is true if the second spoke never has quota. Otherwise it gets that once the Job has been dispatched.
	alone bool
	// long is true if the Job runs for longer than workerLostTimeout.
	long bool
	// checked is true if the hub's queue has a second admission check.
	checked bool
}

var workloads = []workload{
	{name: "plain", words: "a Job that spoke-1 admits first, and that spoke-2 has room for"},
	{name: "one-spoke", words: "a Job that only spoke-1 has room for", alone: true},
	{name: "long", words: "a Job that spoke-1 admits first, and that runs for longer than workerLostTimeout", long: true},
	{name: "checked", words: "a Job that waits for a second admission check on the hub, and that spoke-1 admits first", checked: true},
}

func (p Plan) workload() workload {
	return workloads[slices.IndexFunc(workloads, func(w workload) bool { return w.name == p.Workload })]
}

// restarts returns the cluster whose Kueue the plan restarts, or "".
func (p Plan) restarts() string {
	for _, step := range p.Steps {
		if cluster := disturbanceNamed(step.Do).restarts; cluster != "" {
			return cluster
		}
	}
	return ""
}

func (p Plan) String() string {
	parts := []string{p.Workload}
	for _, step := range p.Steps {
		parts = append(parts, step.Do+" "+step.At)
	}
	return strings.Join(parts, ", ")
}

// Words returns the plan as steps for a person.
func (p Plan) Words() []string {
	words := []string{"Run " + p.workload().words + "."}
	for _, step := range p.Steps {
		words = append(words, fmt.Sprintf("%s%s, %s.", strings.ToUpper(step.At[:1]), step.At[1:], disturbanceNamed(step.Do).words))
	}
	return words
}

func (p Plan) validate() error {
	if !slices.ContainsFunc(workloads, func(w workload) bool { return w.name == p.Workload }) {
		return fmt.Errorf("no workload is called %q", p.Workload)
	}
	if len(p.Steps) > maxSteps {
		return fmt.Errorf("a plan has at most %d steps, and this has %d", maxSteps, len(p.Steps))
	}
	restarts := 0
	for i, step := range p.Steps {
		d := disturbanceNamed(step.Do)
		switch {
		case d.name == "":
			return fmt.Errorf("step %d: no disturbance is called %q", i+1, step.Do)
		case !slices.Contains(workloadEvents, step.At) && !slices.Contains(writeEvents(), step.At), i == 0 && step.At == atOnce:
			return fmt.Errorf("step %d: %q is no event at which it could happen", i+1, step.At)
		case d.restarts != "":
			restarts++
		}
	}
	if restarts > 1 {
		return fmt.Errorf("a plan restarts Kueue at most once, and this does %d times", restarts)
	}
	return nil
}

// writeEvent names one of Kueue's requests to a spoke, or returns "" if that is no event.
func writeEvent(verb, resource, spoke string, after bool) string {
	kind := map[string]string{"workloads": "Workload", "jobs": "Job"}[resource]
	switch {
	case kind == "" || verb != "create" && verb != "delete":
		return ""
	case after:
		return fmt.Sprintf("after Kueue has %sd the %s on %s", verb, kind, spoke)
	}
	return fmt.Sprintf("before Kueue %ss the %s on %s", verb, kind, spoke)
}

func writeEvents() (events []string) {
	for _, spoke := range spokeNames {
		for _, resource := range []string{"workloads", "jobs"} {
			for _, verb := range []string{"create", "delete"} {
				events = append(events, writeEvent(verb, resource, spoke, false), writeEvent(verb, resource, spoke, true))
			}
		}
	}
	return events
}
