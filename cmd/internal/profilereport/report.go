// Package profilereport is the report of a conformance profile: its stored format, its renderings, and the comparison of two.
package profilereport

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

// The type of a stored report.
const (
	APIVersion = "spokeproof.dev/v1"
	Kind       = "ProfileReport"
)

// Report is a ProfileReport.
type Report struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Spokeproof *report.Build `json:"spokeproof,omitempty"`
	Date       metav1.Time   `json:"date"`
	// Seconds is how long the whole run took.
	Seconds float64 `json:"seconds"`
	Profile string  `json:"profile"`
	Subject Subject `json:"subject"`
	Tests   []Test  `json:"tests"`
}

// Subject is what was judged.
type Subject struct {
	// Name and Version are the user's own words for it.
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Provider is that of our own fleet. On a user's clusters, Hub and Spokes are their contexts instead.
	Provider string   `json:"provider,omitempty"`
	Hub      string   `json:"hub,omitempty"`
	Spokes   []string `json:"spokes,omitempty"`
	// WithFixes is true if the dispatch guard ran.
	WithFixes bool `json:"withFixes"`
	// Versions are by program, such as "kueue" or "kube-apiserver". One that could not be read is absent.
	Versions map[string]string `json:"versions"`
	// FeatureGates are those that the configuration of the hub's Kueue sets. Any other has its default.
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// Settings are those of the hub's Kueue that behaviours depend on, such as "workerLostTimeout".
	Settings map[string]string `json:"settings,omitempty"`
	// Real and StandIns name the parts that were upstream's own, and those that were not.
	Real     []string `json:"real"`
	StandIns []string `json:"standIns"`
}

// Result says whether a behaviour's promise was kept.
type Result string

// The results.
const (
	Passed Result = "passed"
	Failed Result = "failed"
	// Skipped means that a prerequisite is missing, and nothing was tried.
	Skipped Result = "skipped"
	// Inconclusive means that the steps could not be completed.
	Inconclusive Result = "inconclusive"
)

// Test is one behaviour and its result.
type Test struct {
	Name string `json:"name"`
	// Level is "core", "extended" or "disruptive".
	Level string `json:"level"`
	// Topic is "dispatch", "status", "deletion", "eviction", "lost-spokes" or "configuration".
	Topic   string `json:"topic"`
	Promise string `json:"promise"`
	// Source is the address of the upstream page, KEP or pull request that makes the promise.
	// It is empty if the expectation is only spokeproof's.
	Source string `json:"source,omitempty"`
	// UpstreamReport is the address of an upstream issue or pull request about this failure, if one is known.
	UpstreamReport string `json:"upstreamReport,omitempty"`
	// Bug is the id of the catalogue's bug that makes it fail, if any.
	Bug    string `json:"bug,omitempty"`
	Result Result `json:"result"`
	// Reason is what happened instead of the promise, or why the behaviour has no verdict.
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds"`
	// Timeline is kept unless the behaviour passed or was skipped.
	Timeline []Event `json:"timeline,omitempty"`
}

// Event is one line of a timeline.
type Event struct {
	// Seconds count from the start of the behaviour.
	Seconds float64 `json:"seconds"`
	// Cluster is where something changed. It is empty for what the test itself did.
	Cluster string `json:"cluster,omitempty"`
	Text    string `json:"text"`
}

// Count returns how many tests have a result.
func (r *Report) Count(result Result) (n int) {
	for _, test := range r.Tests {
		if test.Result == result {
			n++
		}
	}
	return n
}
