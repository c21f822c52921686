// Package labels holds the spec labels that do not come from a catalogue entry.
package labels

// The phases, of which each spec has exactly one.
const (
	Reproduce = "phase:reproduce"
	Fix       = "phase:fix"
	Control   = "phase:control"
)

const (
	// NeedsPods marks a spec that only real nodes can prove.
	NeedsPods = "needs:pods"
	// Headline marks one reproduce spec and one fix spec of each bug, which share the ticket's own scenario.
	Headline = "headline"
	// Faults marks a spec that breaks things on purpose, and runs only when a filter names this label.
	Faults = "faults"
	// Sample marks the few of those that every check runs.
	Sample = "sample"
	// Files marks the specs that run a user's own files.
	Files = "files"
)

// SymptomPrefix starts the failure of a fix spec that saw its bug, and tells that from any other failure.
const SymptomPrefix = "The bug shows: "
