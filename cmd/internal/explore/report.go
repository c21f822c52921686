package explore

import (
	"fmt"
	"strings"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/quote"
)

// Report is an ExplorationReport.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Versions are by program. Provider is "local" if pods were only scheduled, and executed nothing.
	Versions  map[string]string `json:"versions"`
	Provider  string            `json:"provider"`
	WithFixes bool              `json:"withFixes"`
	Seed      int64             `json:"seed"`
	// Seconds is the time from the fleet's being ready to the end. TrialSeconds is the sum over all trials.
	Seconds      float64 `json:"seconds"`
	TrialSeconds float64 `json:"trialSeconds"`
	// Trials counts those that ended, and Inconclusive those among them with no verdict, by reason.
	Trials       int            `json:"trials"`
	Inconclusive map[string]int `json:"inconclusive"`
	Findings     []Found        `json:"findings"`
	// Unconfirmed are the violations that did not come again, or for which the time ran out.
	Unconfirmed []Unconfirmed `json:"unconfirmed"`
}

// Found is a finding, and how often its violation was seen.
type Found struct {
	*Finding
	File string `json:"file"`
	// Seen counts the trials that gave it. Replays is how many were run of its plan, if this is a replay.
	Seen    int `json:"seen"`
	Replays int `json:"replays,omitempty"`
}

// Unconfirmed is a violation with the plan that first gave it.
type Unconfirmed struct {
	Violation
	Plan     Plan         `json:"plan"`
	Timeline []lane.Event `json:"timeline"`
	// Reason says how the last attempt to confirm it ended.
	Reason string `json:"reason"`
}

// Verdicts returns how many trials had one.
func (r *Report) Verdicts() int {
	n := r.Trials
	for _, count := range r.Inconclusive {
		n -= count
	}
	return n
}

// Text renders the report for a terminal.
func (r *Report) Text() string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(quote.Line(fmt.Sprintf(format, args...)) + "\n") }
	for _, found := range r.Findings {
		if found.text(&out); found.Replays == 0 {
			line("  Seen in %d trials. Replay it with: %s", found.Seen, quote.Command("spokeproof", "explore", "--replay", found.File))
			line("")
			continue
		}
		line("  It came again in %d of %d replays.", found.Seen, found.Replays)
		for _, event := range found.Timeline {
			line("  %6.1fs  %-7s  %s", event.Seconds, event.Cluster, event.Text)
		}
		line("")
	}
	for _, u := range r.Unconfirmed {
		line("Not confirmed: %s: %s (%s)", u.Invariant, u.Symptom, u.Plan)
		line("  %s", u.Reason)
	}
	fixes := map[bool]string{true: "with", false: "without"}[r.WithFixes]
	line("%d trials in %.0f s on Kueue %s, %s the fixes, on the %s provider. %d had no verdict.",
		r.Trials, r.Seconds, r.Versions["kueue"], fixes, r.Provider, r.Trials-r.Verdicts())
	return out.String()
}
