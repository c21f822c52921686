package explore

import (
	"fmt"
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/suite/fleettest"
)

func TestMain(m *testing.M) { fleettest.Main(m, catalog.Needs{ShortTimeouts: true}) }

func explorationOn(t *testing.T, options Options) *exploration {
	t.Helper()
	f := fleettest.Fleet(t)
	options.Fleet, options.Dir, options.Lanes = fleet.Options{Progress: io.Discard}, t.TempDir(), replays
	e, err := newExploration(t.Context(), f, options)
	NewWithT(t).Expect(err).To(Succeed())
	return e
}

func TestWorkloadsThatAreLeftAloneBreakNothing(t *testing.T) {
	t.Parallel()
	e := explorationOn(t, Options{Duration: time.Hour, Trials: len(workloads)})
	e.search(t.Context())
	NewWithT(t).Expect(e.report).To(And(HaveField("Verdicts()", len(workloads)), HaveField("Findings", BeEmpty()), HaveField("Unconfirmed", BeEmpty())))
}

// The plan has no short cut. That ends by the clock, so on a busy machine it may be over before the fleet has felt it.
func TestAViolationIsShrunkNamedAndSavedForAReplay(t *testing.T) {
	t.Parallel()
	g, e := NewWithT(t), explorationOn(t, Options{})
	needed := []Step{{At: whileRunning, Do: "delete-orphan"}}
	plan := Plan{"plain", []Step{{At: beforeSubmit, Do: "expire"}, needed[0]}}
	follow := e.note(t.Context(), plan, e.run(t.Context(), []Plan{plan}, false, nil)[0])
	g.Expect(follow).NotTo(BeNil())
	follow()
	e.collect()
	g.Expect(e.report.Unconfirmed).To(BeEmpty(), e.report.Text)
	g.Expect(e.report.Findings).To(HaveExactElements(And(HaveField("Invariant", quotaReturns), HaveField("Bug", "orphan-delete-leaves-job"), HaveField("Plan.Steps", needed))))

	saved, err := ReadFinding(e.report.Findings[0].File)
	g.Expect(err).To(Succeed())
	for withFixes, want := range map[bool]int{false: 2, true: 0} {
		t.Run(fmt.Sprint("fixes=", withFixes), func(t *testing.T) {
			t.Parallel()
			replayed := explorationOn(t, Options{Replay: []*Finding{saved}, Repeat: 2, WithFixes: withFixes})
			replayed.replay(t.Context())
			NewWithT(t).Expect(replayed.report).To(And(
				HaveField("Verdicts()", 2), HaveField("Findings", ConsistOf(HaveField("Seen", want))), HaveField("Unconfirmed", BeEmpty())), replayed.report.Text)
		})
	}
}
