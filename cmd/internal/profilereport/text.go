package profilereport

import "strings"

// textTitle starts the text form, by which Read knows it.
const textTitle = "Conformance profile "

// Text renders the report for a terminal.
func (r *Report) Text() string {
	var p printer
	p.linef("%s%s", textTitle, r.Profile)
	p.facts("  ", r.judged())
	p.overview(byTopic(r.Tests))
	for _, test := range r.with(Failed, Inconclusive) {
		p.headingf("%s: %s (%s)", strings.ToUpper(string(test.Result)), test.Name, test.Level)
		p.explain("  ", test)
	}
	for _, skipped := range r.skippedByReason() {
		p.headingf("SKIPPED: %s", skipped.Name)
		for _, test := range skipped.Tests {
			p.linef("  %s", test.Name)
		}
	}
	p.linef("")
	p.columns("", r.counts())
	return p.String()
}

// overview prints a line for each test, in columns that run through all topics.
func (p *printer) overview(groups []group) {
	var rows [][]string
	for _, topic := range groups {
		for _, test := range topic.Tests {
			rows = append(rows, []string{string(test.Result), test.Name, test.Level})
		}
	}
	lines := aligned(rows)
	for _, topic := range groups {
		p.headingf("%s", topic.Name)
		for _, line := range lines[:len(topic.Tests)] {
			p.linef("  %s", line)
		}
		lines = lines[len(topic.Tests):]
	}
}

func (p *printer) explain(indent string, test Test) {
	p.facts(indent, test.explanation())
	if len(test.Timeline) > 0 {
		p.linef("%sTimeline:", indent)
		p.columns(indent+"  ", test.timelineRows())
	}
}
