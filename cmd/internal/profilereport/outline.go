package profilereport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// The text, JUnit and HTML forms take their words and their order from this file, so that they cannot disagree.

const dateLayout = "2006-01-02 15:04 MST"

var (
	results = []Result{Passed, Failed, Inconclusive, Skipped}
	levels  = []string{"core", "extended", "disruptive"}
	topics  = []string{"dispatch", "status", "deletion", "eviction", "lost-spokes", "configuration"}
)

// A fact is one labelled line. Its text is not quoted yet.
type fact struct {
	Label, Text string
	// Address is true if the text is meant as a web address.
	Address bool
}

// A group is the tests that share a topic, a level or a reason.
type group struct {
	Name  string
	Tests []Test
}

// groupBy puts the known names first, and any others in the order in which they appear.
func groupBy(tests []Test, known []string, nameOf func(Test) string) []group {
	names, members := slices.Clone(known), map[string][]Test{}
	for _, test := range tests {
		name := nameOf(test)
		if members[name] == nil && !slices.Contains(known, name) {
			names = append(names, name)
		}
		members[name] = append(members[name], test)
	}
	var groups []group
	for _, name := range names {
		if members[name] != nil {
			groups = append(groups, group{name, members[name]})
		}
	}
	return groups
}

func byTopic(tests []Test) []group {
	return groupBy(tests, topics, func(test Test) string { return cmp.Or(test.Topic, "other") })
}

// with returns the tests that have one of the results, in the order of the results and then of the topics.
func (r *Report) with(wanted ...Result) (tests []Test) {
	groups := byTopic(r.Tests)
	for _, result := range wanted {
		for _, topic := range groups {
			for _, test := range topic.Tests {
				if test.Result == result {
					tests = append(tests, test)
				}
			}
		}
	}
	return tests
}

func (r *Report) skippedByReason() []group {
	return groupBy(r.with(Skipped), nil, func(test Test) string { return cmp.Or(test.Reason, "No reason was recorded.") })
}

// counts is a table of the tests by level and result, with a heading and a total.
func (r *Report) counts() [][]string {
	rows := [][]string{{"level"}}
	for _, result := range results {
		rows[0] = append(rows[0], string(result))
	}
	for _, level := range append(groupBy(r.Tests, levels, func(test Test) string { return test.Level }), group{"total", r.Tests}) {
		row, part := []string{level.Name}, Report{Tests: level.Tests}
		for _, result := range results {
			row = append(row, fmt.Sprint(part.Count(result)))
		}
		rows = append(rows, row)
	}
	return rows
}

// judged says what the report is about.
func (r *Report) judged() []fact {
	s := r.Subject
	var ran string
	if !r.Date.IsZero() {
		ran = fmt.Sprintf("%s, for %s", r.Date.UTC().Format(dateLayout), duration(r.Seconds))
	}
	return withText([]fact{
		{Label: "Implementation", Text: s.implementation()},
		{Label: "Provider", Text: s.Provider},
		{Label: "Hub", Text: s.Hub},
		{Label: "Spokes", Text: strings.Join(s.Spokes, ", ")},
		{Label: "Versions", Text: cmp.Or(pairs(s.Versions, " "), "none could be read")},
		{Label: "Feature gates", Text: cmp.Or(pairs(s.FeatureGates, "="), "none recorded")},
		{Label: "Settings", Text: pairs(s.Settings, "=")},
		{Label: "Real", Text: cmp.Or(strings.Join(s.Real, "; "), "none")},
		{Label: "Stand-ins", Text: cmp.Or(strings.Join(s.StandIns, "; "), "none")},
		{Label: "Fixes", Text: s.fixes()},
		{Label: "Ran", Text: ran},
		{Label: "spokeproof", Text: r.build()},
	})
}

func (r *Report) build() string {
	if r.Spokeproof == nil {
		return ""
	}
	return r.Spokeproof.Version
}

func (s Subject) implementation() string { return strings.TrimSpace(s.Name + " " + s.Version) }

func (s Subject) fixes() string {
	if s.WithFixes {
		return "with spokeproof's fixes"
	}
	return "without spokeproof's fixes"
}

// explanation says why a test failed or has no verdict, and whose promise is at stake.
func (t Test) explanation() []fact {
	reason := fact{Label: "Instead", Text: t.Reason}
	if t.Result != Failed {
		reason.Label = "No verdict"
	}
	var bug string
	if t.Bug != "" {
		bug = fmt.Sprintf("%s (docs/%s)", t.Bug, bugPage(t.Bug))
	}
	return withText([]fact{
		{Label: "Promise", Text: t.Promise},
		sourceFact(t.Source),
		reason,
		{Label: "Upstream report", Text: t.UpstreamReport, Address: true},
		{Label: "Catalogue bug", Text: bug},
	})
}

func sourceFact(source string) fact {
	return fact{Label: "Source", Text: cmp.Or(source, "None. This expectation is only spokeproof's, and is not an upstream promise."), Address: source != ""}
}

// timelineRows has the time, the place and the text of each event.
func (t Test) timelineRows() (rows [][]string) {
	for _, event := range t.Timeline {
		rows = append(rows, []string{fmt.Sprintf("%6.1fs", event.Seconds), cmp.Or(event.Cluster, "(test)"), event.Text})
	}
	return rows
}

func withText(facts []fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

func pairs[V any](values map[string]V, separator string) string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, fmt.Sprintf("%s%s%v", name, separator, values[name]))
	}
	return strings.Join(list, ", ")
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second)
}
