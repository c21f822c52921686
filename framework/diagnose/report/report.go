// Package report holds the result of a diagnosis as plain data. Its JSON form is versioned by
// [APIVersion]: within a version, fields are only added.
package report

import "slices"

// The type of a report.
const (
	APIVersion = "spokeproof.dev/v1"
	Kind       = "Diagnosis"
)

// StuckWorkloads stands in a report, beside the ids of the catalogue's bugs, for the search for all other
// causes that keep Kueue's workloads from running.
const StuckWorkloads = "stuck-workloads"

// Report says which bugs a fleet shows, what else keeps its workloads from running, and what could not be seen.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Spokeproof is the build of the command that wrote the report.
	Spokeproof *Build `json:"spokeproof,omitempty"`
	// ObjectsRead counts the objects that were fetched from clusters or found in dumps.
	ObjectsRead int `json:"objectsRead"`
	// Findings are in the catalogue's order of bugs, then by cluster and object.
	Findings []Finding `json:"findings"`
	// Unchecked lists what was out of sight. No finding means healthy only where this is empty.
	Unchecked []Unchecked `json:"unchecked"`
	// Checked has the id of each bug that was checked in full. Every other bug that was asked for is in Unchecked,
	// except a bug in MultiKueue's dispatch whose gaps are all listed there under [StuckWorkloads].
	Checked []string `json:"checked"`
	// Warnings name the files and objects that could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// Conclusive reports whether any bug was checked in full, or in all that a must-gather holds.
// If none was, the lack of findings says nothing.
func (r *Report) Conclusive() bool {
	return len(r.Checked) > 0 || slices.ContainsFunc(r.Unchecked, func(gap Unchecked) bool {
		return !slices.ContainsFunc(r.Unchecked, func(other Unchecked) bool { return other.Bug == gap.Bug && !other.Partial })
	})
}

// Build identifies a build of spokeproof.
type Build struct {
	Version string `json:"version"`
	// Pins has the version of each upstream project that its own fleets run by default.
	Pins map[string]string `json:"pins"`
}

// Finding is one sign of a bug, or one cause with all that it holds up.
type Finding struct {
	// Bug is the bug's id in the catalogue, or [StuckWorkloads].
	Bug string `json:"bug"`
	// Cause is set for StuckWorkloads, and is the ID of a [Cause].
	Cause string `json:"cause,omitempty"`
	// Ticket is the upstream ticket, if one is known.
	Ticket     string     `json:"ticket,omitempty"`
	Severity   Severity   `json:"severity"`
	Confidence Confidence `json:"confidence"`
	// Cluster is the name of the source that holds Object.
	Cluster string `json:"cluster"`
	Object  Object `json:"object"`
	// Summary says in one sentence what is wrong.
	Summary string `json:"summary"`
	// Evidence lists the facts behind the finding.
	Evidence []string `json:"evidence"`
	// Remedy holds commands for a POSIX shell, one on each line.
	Remedy string `json:"remedy"`
	// Affected has all the jobs, runs and Workloads that a Cause holds up.
	Affected []Object `json:"affected,omitempty"`
	// SizeBytes is the total storage that a leak holds.
	SizeBytes int64 `json:"sizeBytes,omitempty"`
}

// Object names a Kubernetes object.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// String returns the form that messages use, such as "Pipeline ci/build".
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Unchecked is a part of a bug's rule that could not run.
type Unchecked struct {
	// Bug is the bug's id in the catalogue, or [StuckWorkloads].
	Bug string `json:"bug"`
	// Reason says why, and ends with Command if there is one.
	Reason string `json:"reason"`
	// Command collects what is missing into a file that can be diagnosed in place of that source.
	Command string `json:"command,omitempty"`
	// Partial is true if the rule judged the objects of a must-gather, which does not say whether it has every namespace.
	Partial bool `json:"partial,omitempty"`
}

// Severity says how much a finding matters.
type Severity string

const (
	// Error means that the bug has struck.
	Error Severity = "error"
	// Warning means that it is about to, or that the state may be intended.
	Warning Severity = "warning"
	// Info means that nothing is broken, and that something may be tidied.
	Info Severity = "info"
)

// Confidence says how sure a finding is.
type Confidence string

const (
	// High means that all the evidence was seen.
	High Confidence = "high"
	// Medium means that the signs fit, and that some evidence was out of sight.
	Medium Confidence = "medium"
	// Low means that an innocent explanation is as likely.
	Low Confidence = "low"
)
