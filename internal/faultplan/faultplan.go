// Package faultplan turns the events of one undisturbed run into plans that disturb later runs, and makes failing plans smaller.
// The crash sweep of a fix and "spokeproof explore" differ only in their events and faults.
package faultplan

import "slices"

// Step is one fault, placed at an event.
type Step[E, F comparable] struct {
	At E `json:"at"`
	Do F `json:"do"`
}

// Extend returns a plan once for each way to add a step: each fault that applies, at each event that a run of the
// plan recorded after its last step. The empty plan gives all plans of one step.
func Extend[E, F comparable](plan []Step[E, F], events []E, faults func(E) []F) (plans [][]Step[E, F]) {
	for _, event := range events {
		for _, fault := range faults(event) {
			plans = append(plans, append(slices.Clone(plan), Step[E, F]{event, fault}))
		}
	}
	return plans
}

// Shrink returns a plan that still fails, and from which no single step can be dropped. A step whose event is atOnce
// follows the one before it, and takes that one's event if it is dropped.
func Shrink[E, F comparable](plan []Step[E, F], atOnce E, fails func([]Step[E, F]) bool) []Step[E, F] {
	for i := 0; i < len(plan); i++ {
		smaller := slices.Delete(slices.Clone(plan), i, i+1)
		if i < len(smaller) && smaller[i].At == atOnce {
			smaller[i].At = plan[i].At
		}
		if fails(smaller) {
			plan, i = smaller, -1
		}
	}
	return plan
}
