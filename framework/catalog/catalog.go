// Package catalog lists the bugs that spokeproof knows, as plain data.
//
// A built-in bug is described by the bug.yaml in its folder under suites, and a program may [Register] more.
// Spec labels, the CLI, the reports and the CI matrix are all derived from the catalogue.
package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// Bug is one catalogue entry.
type Bug struct {
	// ID is the stable name by which specs, fixes, rules and docs find the bug.
	ID string `json:"id"`
	// Title states the symptom in one line.
	Title string `json:"title"`
	// Ticket is the upstream ticket, if one is known.
	Ticket string `json:"ticket,omitempty"`
	// Aliases are clones of Ticket.
	Aliases []string `json:"aliases,omitempty"`
	// Area is the product that has the bug.
	Area string `json:"area"`
	// Fix is the import path of the package that fixes it.
	Fix string `json:"fix"`
	// Upstream is true when real upstream code shows the bug, and false when a stand-in does.
	Upstream bool `json:"upstream"`
	// ShownBy names that code or stand-in.
	ShownBy string `json:"shownBy"`
	// Needs is the part of a fleet that the bug's specs use.
	Needs Needs `json:"-"`

	// The rest is what a ticket asks for, in plain text. What happened instead of Expected is not here:
	// the report takes it from the headline specs, which give it to spec.ReportObserved.

	// RootCause says why the bug happens.
	RootCause string `json:"rootCause,omitempty"`
	// Steps reproduce the headline scenario by hand.
	Steps []string `json:"steps,omitempty"`
	// Expected is how those steps should end.
	Expected string `json:"expected,omitempty"`
	// Workaround is what helps without the fix.
	Workaround string `json:"workaround,omitempty"`
}

// Needs describes a fleet. The zero value is a hub with no nodes.
type Needs struct {
	// Spokes adds two spokes, and gives every cluster a node and a default StorageClass.
	Spokes bool `json:"spokes"`
	// Pipelines adds Tekton and Kueue, wired as MultiKueue. It implies Spokes.
	Pipelines bool `json:"pipelines"`
	// ShortTimeouts has the hub's Kueue give up on a lost spoke, and collect garbage, in seconds. It implies Pipelines.
	ShortTimeouts bool `json:"shortTimeouts,omitempty"`
}

// Union returns the smallest fleet that serves both n and other.
func (n Needs) Union(other Needs) Needs {
	short := n.ShortTimeouts || other.ShortTimeouts
	pipelines := n.Pipelines || other.Pipelines || short
	return Needs{Spokes: n.Spokes || other.Spokes || pipelines, Pipelines: pipelines, ShortTimeouts: short}
}

// Find returns the bug with the given id, ticket or alias, in any letter case.
// Its error lists the valid names.
func Find(name string) (Bug, error) {
	var valid strings.Builder
	for _, bug := range All() {
		names := bug.names()
		if slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
			return bug, nil
		}
		valid.WriteString("\n  " + strings.Join(names, ", "))
	}
	return Bug{}, fmt.Errorf("no bug is called %q; the valid ids and tickets are:%s", name, &valid)
}

// Label returns the one spec label that selects exactly this bug.
func (b Bug) Label() string { return "bug:" + b.ID }

// Labels returns every label that the bug's specs carry, apart from their phase.
func (b Bug) Labels() []string {
	return slices.Concat([]string{b.Label()}, b.tickets(), []string{"area:" + b.Area})
}

func (b Bug) tickets() []string {
	if b.Ticket == "" {
		return nil
	}
	return append([]string{b.Ticket}, b.Aliases...)
}

func (b Bug) names() []string { return append([]string{b.ID}, b.tickets()...) }
