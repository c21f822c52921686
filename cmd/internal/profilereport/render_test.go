package profilereport

import (
	"encoding/xml"
	"html"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/onsi/ginkgo/v2/reporters"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/quote"
)

const (
	kep      = "https://example.com/kueue/tree/main/keps/693-multikueue#goals"
	concepts = "https://example.com/docs/concepts/multikueue/"
	pull     = "https://example.com/kueue/pull/10398"
)

func sample() *Report {
	return &Report{
		APIVersion: APIVersion, Kind: Kind, Spokeproof: &report.Build{Version: "v1.2.3"}, Profile: "multikueue",
		Date: metav1.NewTime(time.Date(2026, 5, 4, 3, 2, 0, 0, time.UTC).Local()), Seconds: 95,
		Subject: Subject{
			Provider: "local", Versions: map[string]string{"kueue": "v0.15.0", "kube-apiserver": "v1.35.0"},
			FeatureGates: map[string]bool{"MultiKueue": true}, Settings: map[string]string{"workerLostTimeout": "15s"},
			Real: []string{"Kueue", "etcd"}, StandIns: []string{"kubelet"},
		},
		Tests: []Test{
			{Name: "SpokeLost", Level: "disruptive", Topic: "lost-spokes", Promise: "The Job moves.", Source: pull, Result: Inconclusive, Reason: "The spoke never stopped."},
			{Name: "JobRuns", Level: "core", Topic: "dispatch", Promise: "A Job runs on one spoke.", Source: kep, Result: Passed},
			{
				Name: "CopyDeleted", Level: "core", Topic: "deletion", Promise: "The copy goes.", Result: Failed, Reason: "The copy stayed.",
				UpstreamReport: pull, Bug: "cancel-not-propagated",
				Timeline: []Event{{Seconds: 0.5, Text: "deleted the Job"}, {Seconds: 12, Cluster: "spoke-1", Text: "the Job is running"}},
			},
			{Name: "Incremental", Level: "extended", Topic: "dispatch", Promise: "Spokes take turns.", Source: concepts, Result: Skipped, Reason: "It needs three spokes."},
			{Name: "External", Level: "extended", Topic: "dispatch", Promise: "Others choose.", Source: concepts, Result: Skipped, Reason: "It needs three spokes."},
		},
	}
}

func render(t *testing.T, form func() ([]byte, error)) string {
	t.Helper()
	data, err := form()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expectInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func TestText(t *testing.T) {
	want := `Conformance profile multikueue
  Provider:       local
  Versions:       kube-apiserver v1.35.0, kueue v0.15.0
  Feature gates:  MultiKueue=true
  Settings:       workerLostTimeout=15s
  Real:           Kueue; etcd
  Stand-ins:      kubelet
  Fixes:          without spokeproof's fixes
  Ran:            2026-05-04 03:02 UTC, for 1m35s
  spokeproof:     v1.2.3

dispatch
  passed        JobRuns      core
  skipped       Incremental  extended
  skipped       External     extended

deletion
  failed        CopyDeleted  core

lost-spokes
  inconclusive  SpokeLost    disruptive

FAILED: CopyDeleted (core)
  Promise:          The copy goes.
  Source:           None. This expectation is only spokeproof's, and is not an upstream promise.
  Instead:          The copy stayed.
  Upstream report:  https://example.com/kueue/pull/10398
  Catalogue bug:    cancel-not-propagated (docs/bugs/cancel-not-propagated.md)
  Timeline:
       0.5s  (test)   deleted the Job
      12.0s  spoke-1  the Job is running

INCONCLUSIVE: SpokeLost (disruptive)
  Promise:     The Job moves.
  Source:      https://example.com/kueue/pull/10398
  No verdict:  The spoke never stopped.

SKIPPED: It needs three spokes.
  Incremental
  External

level       passed  failed  inconclusive  skipped
core        1       1       0             0
extended    0       0       0             2
disruptive  0       0       1             0
total       1       1       1             2
`
	if got := sample().Text(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func parseJUnit(t *testing.T, r *Report) reporters.JUnitTestSuite {
	t.Helper()
	var suites reporters.JUnitTestSuites
	if err := xml.Unmarshal([]byte(render(t, r.JUnit)), &suites); err != nil {
		t.Fatal(err)
	}
	return suites.TestSuites[0]
}

func TestJUnit(t *testing.T) {
	r := sample()
	suite := parseJUnit(t, r)
	if got := []int{suite.Tests, len(suite.TestCases), suite.Failures, suite.Errors, suite.Skipped}; !slices.Equal(got, []int{5, 5, 1, 1, 2}) {
		t.Errorf("got the counts %v", got)
	}
	for _, got := range suite.TestCases {
		result := r.byName()[got.Name].Result
		if (got.Failure != nil) != (result == Failed) || (got.Error != nil) != (result == Inconclusive) || (got.Skipped != nil) != (result == Skipped) {
			t.Errorf("a test that is %s became %+v", result, got)
		}
		if got.Failure != nil {
			expectInOrder(t, got.Failure.Description, "The copy goes.", "The copy stayed.", "the Job is running")
		}
	}
	for name, want := range map[string]string{"versions.kueue": "v0.15.0", "featureGates.MultiKueue": "true", "real": "Kueue, etcd", "withFixes": "false"} {
		if got := suite.Properties.WithName(name); got != want {
			t.Errorf("the property %s is %q, want %q", name, got, want)
		}
	}
}

func TestHTMLStartsWithOpenFailuresAndLoadsNothing(t *testing.T) {
	text := render(t, sample().HTML)
	expectInOrder(t, text, "prefers-color-scheme: dark", "<details open>", "CopyDeleted", "not an upstream promise", "the Job is running",
		"<details open>", "SpokeLost", "v0.15.0", "JobRuns", "KEP-693", "It needs three spokes.")
	if found := regexp.MustCompile(`<script|<link|<img|src=|url\(|@import`).FindString(text); found != "" {
		t.Errorf("the page has %s", found)
	}
}

func TestHTMLSaysPassedOnlyIfAllThatWasTriedPassed(t *testing.T) {
	for _, c := range []struct {
		results []Result
		want    Result
	}{
		{[]Result{Passed, Skipped}, Passed},
		{[]Result{Passed, Inconclusive}, Inconclusive},
		{[]Result{Skipped}, Inconclusive},
		{nil, Inconclusive},
		{[]Result{Passed, Inconclusive, Failed}, Failed},
	} {
		if text := render(t, reportOf(c.results...).HTML); !strings.Contains(text, ">"+string(c.want)+"</span></h1>") {
			t.Errorf("the page for %v is not headed %s", c.results, c.want)
		}
	}
}

func TestOnlyHTTPSAddressesAreLinks(t *testing.T) {
	for address, want := range map[string]bool{
		kep: true, "http://example.com/a": false, "javascript:alert(1)": false, "//example.com/a": false, "https:a": false,
		"mailto:a@example.com": false, "https://example.com@other.invalid/": false, "a.md": false,
	} {
		r := &Report{Tests: []Test{{Name: "A", Result: Failed, Source: address, UpstreamReport: address}}}
		if got := regexp.MustCompile(`href="[^#]`).MatchString(render(t, r.HTML)); got != want {
			t.Errorf("HTML links to %s: got %t", address, got)
		}
		if got := strings.Contains(Table(r), "]("); got != want {
			t.Errorf("the table links to %s: got %t", address, got)
		}
	}
}

// withEveryString sets all strings by reflection, so that a field that is added later is covered too.
func withEveryString(text string) *Report {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			v.SetString(text)
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case reflect.Map:
			value := reflect.New(v.Type().Elem()).Elem()
			fill(value)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf(text), value)
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Field(i).CanSet() {
					fill(v.Field(i))
				}
			}
		}
	}
	r := &Report{}
	fill(reflect.ValueOf(r).Elem())
	for _, result := range results {
		test := r.Tests[0]
		test.Name, test.Result = text+string(result), result
		r.Tests = append(r.Tests, test)
	}
	return r
}

func TestHostileStringsStayText(t *testing.T) {
	const markup = `"><script>alert(1)</script>]]><!-- | [a](b) %s {{.}}`
	for name, form := range map[string]func(*Report) string{
		"text":  (*Report).Text,
		"junit": func(r *Report) string { return render(t, r.JUnit) },
		"html":  func(r *Report) string { return render(t, r.HTML) },
		"table": func(r *Report) string { return Table(r) },
		"comparison": func(r *Report) string {
			c, _ := Compare(&Report{Profile: r.Profile}, r)
			return c.Text()
		},
	} {
		for _, prefix := range []string{"", "https://example.com/?"} {
			hostile := prefix + markup + "\u202e"
			if prefix == "" {
				hostile += "\x1b[2J\r\n\tpassed\x00\u0085"
			}
			got, harmless := form(withEveryString(hostile)), form(withEveryString(prefix+"a"))
			unescaped := html.UnescapeString(got)
			if i := strings.IndexFunc(unescaped, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }); i >= 0 {
				t.Errorf("%s has a control character at %.20q", name, unescaped[i:])
			}
			structure := map[string][]string{"junit": {"<", `"`, "&#xA;"}, "html": {"<", `"`}, "table": {"<", " | ", "a](b)"}}[name]
			for _, mark := range append(structure, "\n") {
				if strings.Count(got, mark) != strings.Count(harmless, mark) {
					t.Errorf("a string changed the number of %q in %s:\n%s", mark, name, got)
				}
			}
			if name != "table" && !strings.Contains(unescaped, quote.Line(hostile)) {
				t.Errorf("%s lost the string:\n%s", name, got)
			}
		}
	}
}
