package profilereport

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

const (
	comparisonKind = "ProfileComparison"
	// missing stands for the result of a test that a report does not have.
	missing Result = "missing"
)

// Comparison is a ProfileComparison: what going from report A to report B changes.
// Each test of either report is in exactly one of its lists.
type Comparison struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Spokeproof *report.Build `json:"spokeproof,omitempty"`
	Profile    string        `json:"profile"`
	// Verdict is "regression", "inconclusive" or "no-regression".
	Verdict     string       `json:"verdict"`
	A           Side         `json:"a"`
	B           Side         `json:"b"`
	Differences []Difference `json:"differences"`
	// Broken passed in A and fail in B. They are the regressions.
	Broken []Change `json:"broken"`
	// Unconfirmed passed in A, and are inconclusive or missing in B. Each could hide a regression.
	Unconfirmed []Change `json:"unconfirmed"`
	// NewlyFailing fail in B, and have no verdict in A.
	NewlyFailing []Change `json:"newlyFailing"`
	Mended       []Change `json:"mended"`
	StillFailing []Change `json:"stillFailing"`
	// NotCompared are all others that lack a verdict on either side.
	NotCompared  []Change `json:"notCompared"`
	StillPassing []Change `json:"stillPassing"`
}

// Side is one of the two reports.
type Side struct {
	// File is left to the caller, who knows where the report came from.
	File    string      `json:"file,omitempty"`
	Date    metav1.Time `json:"date"`
	Subject Subject     `json:"subject"`
}

// Difference is something in which the two subjects differ.
type Difference struct {
	// Name is such as "versions.kueue", "featureGates.MultiKueue", "settings.workerLostTimeout" or "withFixes".
	Name string `json:"name"`
	// A and B are empty where a report records no value.
	A string `json:"a"`
	B string `json:"b"`
}

// Change is one test in both reports.
type Change struct {
	Name           string  `json:"name"`
	Level          string  `json:"level"`
	Promise        string  `json:"promise"`
	Source         string  `json:"source,omitempty"`
	UpstreamReport string  `json:"upstreamReport,omitempty"`
	Bug            string  `json:"bug,omitempty"`
	A              Outcome `json:"a"`
	B              Outcome `json:"b"`
}

// Outcome is what one report says of a test.
type Outcome struct {
	// Result is "missing" if the report does not have the test.
	Result Result `json:"result"`
	Reason string `json:"reason,omitempty"`
}

// Compare returns what going from a to b changes. Reports of different profiles are an error.
func Compare(a, b *Report) (*Comparison, error) {
	if a.Profile != b.Profile {
		return nil, fmt.Errorf("the profiles differ: A is a report of %q, and B of %q", a.Profile, b.Profile)
	}
	// Empty lists are stored as [] and not as null, so that a script can iterate over each.
	none := []Change{}
	c := &Comparison{
		APIVersion: APIVersion, Kind: comparisonKind, Profile: a.Profile,
		A: Side{Date: a.Date, Subject: a.Subject}, B: Side{Date: b.Date, Subject: b.Subject}, Differences: differences(a.traits(), b.traits()),
		Broken: none, Unconfirmed: none, NewlyFailing: none, Mended: none, StillFailing: none, NotCompared: none, StillPassing: none,
	}
	inA, inB := a.byName(), b.byName()
	for _, test := range union(b, a) {
		change := Change{
			Name: test.Name, Level: test.Level, Promise: test.Promise, Source: test.Source, UpstreamReport: test.UpstreamReport, Bug: test.Bug,
			A: outcome(inA[test.Name]), B: outcome(inB[test.Name]),
		}
		list := c.listFor(change.A.Result, change.B.Result)
		*list = append(*list, change)
	}
	switch {
	case len(c.Broken) > 0:
		c.Verdict = "regression"
	case c.Doubt() != nil:
		c.Verdict = "inconclusive"
	default:
		c.Verdict = "no-regression"
	}
	return c, nil
}

// Doubt says why the comparison could have missed a regression, and is nil if there is no such reason.
func (c *Comparison) Doubt() error {
	var names []string
	for _, change := range c.Unconfirmed {
		names = append(names, fmt.Sprintf("%s (%s)", change.Name, change.B.Result))
	}
	switch {
	case len(names) > 0:
		return fmt.Errorf("a regression cannot be ruled out, because B has no verdict on what passed in A: %s", strings.Join(names, ", "))
	case len(c.Broken)+len(c.Mended)+len(c.StillFailing)+len(c.StillPassing) == 0:
		return errors.New("no test could be compared, because none has a verdict in both reports")
	}
	return nil
}

func (c *Comparison) listFor(a, b Result) *[]Change {
	switch {
	case a == Passed && b == Passed:
		return &c.StillPassing
	case a == Passed && b == Failed:
		return &c.Broken
	case a == Passed && b != Skipped:
		return &c.Unconfirmed
	case a == Failed && b == Passed:
		return &c.Mended
	case a == Failed && b == Failed:
		return &c.StillFailing
	case b == Failed:
		return &c.NewlyFailing
	}
	return &c.NotCompared
}

func outcome(test Test) Outcome { return Outcome{cmp.Or(test.Result, missing), test.Reason} }

func differences(a, b map[string]string) []Difference {
	both := maps.Clone(a)
	maps.Copy(both, b)
	list := []Difference{}
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if a[name] != b[name] {
			list = append(list, Difference{name, a[name], b[name]})
		}
	}
	return list
}
