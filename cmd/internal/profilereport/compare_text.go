package profilereport

import (
	"cmp"
	"fmt"
	"strings"
)

// Text renders the comparison for a terminal.
func (c *Comparison) Text() string {
	var p printer
	p.linef("Comparison of two reports of the profile %s", c.Profile)
	p.facts("  ", []fact{{Label: "A", Text: c.A.text()}, {Label: "B", Text: c.B.text()}})
	p.differences(c.Differences)
	var counts []string
	for _, section := range []struct {
		name, meaning string
		changes       []Change
	}{
		{"broken", "passed in A and fail in B, so these are regressions", c.Broken},
		{"unconfirmed", "passed in A and have no verdict in B, so these could be regressions", c.Unconfirmed},
		{"newly failing", "fail in B and have no verdict in A", c.NewlyFailing},
		{"mended", "failed in A and pass in B", c.Mended},
		{"still failing", "fail in both", c.StillFailing},
		{"not compared", "skipped, inconclusive or missing in A or B", c.NotCompared},
	} {
		counts = append(counts, fmt.Sprintf("%d %s", len(section.changes), section.name))
		if len(section.changes) > 0 {
			p.headingf("%s: %s", strings.ToUpper(section.name), section.meaning)
		}
		for _, change := range section.changes {
			p.linef("  %s (%s): %s -> %s", change.Name, change.Level, change.A.Result, change.B.Result)
			p.facts("    ", change.explanation())
		}
	}
	p.headingf("%s, %d still passing", strings.Join(counts, ", "), len(c.StillPassing))
	p.linef("%s", c.conclusion())
	return p.String()
}

func (s Side) text() string {
	text := fmt.Sprintf("Kueue %s, %s", cmp.Or(s.Subject.Versions["kueue"], "of an unknown version"), s.Subject.fixes())
	if !s.Date.IsZero() {
		text += ", " + s.Date.UTC().Format(dateLayout)
	}
	if s.File != "" {
		text = s.File + " (" + text + ")"
	}
	return text
}

func (p *printer) differences(list []Difference) {
	if len(list) == 0 {
		p.headingf("The reports record the same versions, feature gates, settings and fixes.")
		return
	}
	p.headingf("Differences from A to B")
	var facts []fact
	for _, d := range list {
		facts = append(facts, fact{Label: d.Name, Text: cmp.Or(d.A, "(not recorded)") + " -> " + cmp.Or(d.B, "(not recorded)")})
	}
	p.facts("  ", facts)
}

// explanation is whole for a failure that A did not have, and else gives only the reasons.
func (c Change) explanation() []fact {
	if c.B.Result == Failed && c.A.Result != Failed {
		test := Test{Promise: c.Promise, Source: c.Source, UpstreamReport: c.UpstreamReport, Bug: c.Bug, Result: Failed, Reason: c.B.Reason}
		return withText(append(test.explanation(), fact{Label: "In A", Text: c.A.Reason}))
	}
	if c.A.Reason == c.B.Reason {
		return withText([]fact{{Label: "In both", Text: c.A.Reason}})
	}
	return withText([]fact{{Label: "In A", Text: c.A.Reason}, {Label: "In B", Text: c.B.Reason}})
}

// conclusion never says "no regression" alone while something is left that a reader should look at.
func (c *Comparison) conclusion() string {
	if len(c.Broken) > 0 {
		return fmt.Sprintf("Regression: B breaks %s that passed in A.", countTests(len(c.Broken)))
	}
	if doubt := c.Doubt(); doubt != nil {
		return fmt.Sprintf("Inconclusive: %v.", doubt)
	}
	text := "No regression among the tests that have a verdict in both reports."
	if n := len(c.NewlyFailing); n > 0 {
		text += fmt.Sprintf(" B fails %s on which A has no verdict.", countTests(n))
	}
	var skipped int
	for _, change := range c.NotCompared {
		if change.A.Result == Passed {
			skipped++
		}
	}
	if skipped > 0 {
		text += fmt.Sprintf(" B skipped %s that passed in A.", countTests(skipped))
	}
	return text
}

func countTests(n int) string {
	if n == 1 {
		return "1 test"
	}
	return fmt.Sprintf("%d tests", n)
}
