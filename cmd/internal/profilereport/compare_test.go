package profilereport

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"
)

// reportOf names each test after its position.
func reportOf(results ...Result) *Report {
	r := &Report{Profile: "multikueue"}
	for i, result := range results {
		if result != missing {
			r.Tests = append(r.Tests, Test{Name: fmt.Sprint("T", i), Level: "core", Result: result})
		}
	}
	return r
}

func compared(t *testing.T, a, b *Report) *Comparison {
	t.Helper()
	c, err := Compare(a, b)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func names(lists ...[]Change) (sorted []string) {
	for _, change := range slices.Concat(lists...) {
		sorted = append(sorted, change.Name)
	}
	slices.Sort(sorted)
	return sorted
}

func TestEveryPairOfResults(t *testing.T) {
	columns := []Result{Passed, Failed, Skipped, Inconclusive, missing}
	for a, row := range map[Result][]string{
		Passed:       {"stillPassing", "broken", "notCompared", "unconfirmed", "unconfirmed"},
		Failed:       {"mended", "stillFailing", "notCompared", "notCompared", "notCompared"},
		Skipped:      {"notCompared", "newlyFailing", "notCompared", "notCompared", "notCompared"},
		Inconclusive: {"notCompared", "newlyFailing", "notCompared", "notCompared", "notCompared"},
		missing:      {"notCompared", "newlyFailing", "notCompared", "notCompared"},
	} {
		for i, list := range row {
			c := compared(t, reportOf(a, Passed), reportOf(columns[i], Passed))
			text := render(t, func() ([]byte, error) { return json.Marshal(c) })
			verdict := "no-regression"
			switch list {
			case "broken":
				verdict = "regression"
			case "unconfirmed":
				verdict = "inconclusive"
			}
			if !slices.Contains(listed(t, text, list), "T0") || c.Verdict != verdict {
				t.Errorf("%s -> %s: want %s and %s, got %s", a, columns[i], list, verdict, text)
			}
		}
	}
}

func listed(t *testing.T, text, list string) []string {
	t.Helper()
	var fields map[string]json.RawMessage
	var changes []Change
	if json.Unmarshal([]byte(text), &fields) != nil || json.Unmarshal(fields[list], &changes) != nil {
		t.Fatalf("no list %s in %s", list, text)
	}
	return names(changes)
}

func TestTheConclusion(t *testing.T) {
	for want, sides := range map[string][2]*Report{
		"Regression: B breaks 1 test":                 {reportOf(Passed, Passed), reportOf(Failed, Inconclusive)},
		"passed in A: T1 (missing)":                   {reportOf(Failed, Passed), reportOf(Passed)},
		"Inconclusive: no test could be compared":     {reportOf(Passed, Skipped), reportOf(Skipped, Failed)},
		"B skipped 2 tests that passed in A.":         {reportOf(Passed, Passed, Passed), reportOf(Passed, Skipped, Skipped)},
		"B fails 1 test on which A has no verdict.":   {reportOf(Passed), reportOf(Passed, Failed)},
		"that have a verdict in both reports.\n":      {reportOf(Failed), reportOf(Passed)},
		"the same versions, feature gates, settings ": {sample(), sample()},
	} {
		expectInOrder(t, compared(t, sides[0], sides[1]).Text(), want)
	}
}

func TestDifferencesComeFirst(t *testing.T) {
	b := sample()
	b.Subject.Versions["kueue"], b.Subject.Settings["workerLostTimeout"], b.Subject.FeatureGates, b.Subject.WithFixes = "v0.16.0", "1m", nil, true
	slices.Reverse(b.Subject.Real)
	b.Tests[1].Result, b.Tests[1].Reason = Failed, "It ran twice."
	c := compared(t, sample(), b)
	want := []Difference{
		{"featureGates.MultiKueue", "true", ""}, {"settings.workerLostTimeout", "15s", "1m"},
		{"versions.kueue", "v0.15.0", "v0.16.0"}, {"withFixes", "false", "true"},
	}
	if !slices.Equal(c.Differences, want) {
		t.Errorf("got %v, want %v", c.Differences, want)
	}
	expectInOrder(t, c.Text(), "true -> (not recorded)", "v0.15.0 -> v0.16.0", "BROKEN", "JobRuns (core): passed -> failed", kep, "It ran twice.",
		"STILL FAILING", "CopyDeleted", "NOT COMPARED", "It needs three spokes.")
}

func TestReportsOfDifferentProfilesAreNotCompared(t *testing.T) {
	if _, err := Compare(sample(), &Report{Profile: "other"}); err == nil || !strings.Contains(err.Error(), "profiles differ") {
		t.Errorf("got %v", err)
	}
}

func TestPropertiesOfCompare(t *testing.T) {
	config := &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1)), Values: func(values []reflect.Value, random *rand.Rand) {
		choices := []Result{Passed, Passed, Passed, Failed, Skipped, Inconclusive, missing}
		for i := range values {
			drawn := make([]Result, random.Intn(7))
			for j := range drawn {
				drawn[j] = choices[random.Intn(len(choices))]
			}
			r := reportOf(drawn...)
			r.Subject.WithFixes = random.Intn(2) == 0
			random.Shuffle(len(r.Tests), func(a, b int) { r.Tests[a], r.Tests[b] = r.Tests[b], r.Tests[a] })
			values[i] = reflect.ValueOf(*r)
		}
	}}
	for name, property := range map[string]func(a, b Report) bool{
		"a report against itself has no change": func(a, _ Report) bool {
			c := compared(t, &a, &a)
			return len(c.Differences)+len(names(c.Broken, c.Mended, c.NewlyFailing, c.Unconfirmed)) == 0
		},
		"swapping the reports swaps mended and broken": func(a, b Report) bool {
			there, back := compared(t, &a, &b), compared(t, &b, &a)
			return slices.Equal(names(there.Mended), names(back.Broken)) && slices.Equal(names(there.Broken), names(back.Mended)) &&
				len(there.Differences) == len(back.Differences)
		},
		"each test is in one list": func(a, b Report) bool {
			var want []string
			for _, test := range slices.Concat(a.Tests, b.Tests) {
				want = append(want, test.Name)
			}
			slices.Sort(want)
			c := compared(t, &a, &b)
			return slices.Equal(slices.Compact(want), names(c.Broken, c.Unconfirmed, c.NewlyFailing, c.Mended, c.StillFailing, c.NotCompared, c.StillPassing))
		},
		"no regression means that all that passed still passes or was skipped": func(a, b Report) bool {
			return compared(t, &a, &b).Verdict != "no-regression" || !slices.ContainsFunc(a.Tests, func(test Test) bool {
				later := b.byName()[test.Name].Result
				return test.Result == Passed && later != Passed && later != Skipped
			})
		},
	} {
		if err := quick.Check(property, config); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
