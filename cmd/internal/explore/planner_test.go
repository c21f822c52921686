package explore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// everything is the outcome of a trial in which each disturbance applies at each event.
func everything(plan Plan) outcome {
	out := outcome{applicable: map[string][]string{}, events: append([]string{beforeSubmit, whileRunning}, writeEvents()[:2]...)}
	for _, event := range out.events {
		for _, d := range disturbances {
			if d.restarts == "" || plan.restarts() == "" {
				out.applicable[event] = append(out.applicable[event], d.name)
			}
		}
	}
	return out
}

func plansOf(seed int64, steps int) (plans []Plan) {
	p := newPlanner(seed, steps)
	p.learn(Plan{Workload: "plain"}, everything(Plan{}))
	for range 4 {
		for _, restarts := range []string{"", hubName} {
			for _, plan := range p.next(60, restarts) {
				plans = append(plans, plan)
				p.learn(plan, everything(plan))
			}
		}
	}
	return plans
}

func TestTheSeedDecidesThePlansAndNoneComesTwice(t *testing.T) {
	g := NewWithT(t)
	for seed := range int64(4) {
		limit := 1 + int(seed)%maxSteps
		plans, seen, lengths := plansOf(seed, limit), map[string]bool{}, map[int]bool{}
		g.Expect(plans).To(Equal(plansOf(seed, limit)))
		g.Expect(plans).NotTo(Equal(plansOf(seed+10, limit)))
		for _, plan := range plans {
			g.Expect(plan.validate()).To(Succeed())
			g.Expect(seen[plan.String()]).To(BeFalse(), plan.String())
			seen[plan.String()], lengths[len(plan.Steps)] = true, true
		}
		g.Expect(lengths).To(And(HaveLen(limit), HaveKey(limit)))
		g.Expect(slices.IsSortedFunc(plans[:60], func(a, b Plan) int { return narrowSteps(a) - narrowSteps(b) })).To(BeTrue())
	}
}

func TestASavedFindingIsReadBackAndABadOneNamesItsFault(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	saved := &Finding{
		Violation: Violation{noRerun, "it runs: again"}, KueueVersion: "v0.17.8",
		Plan: Plan{"long", []Step{{At: whileRunning, Do: "short-cut-spoke-1"}, {At: atOnce, Do: "restart-kueue-hub"}}},
	}
	g.Expect(saved.save(dir)).To(Succeed())
	g.Expect(ReadFinding(saved.file)).To(Equal(saved))

	text, err := os.ReadFile(saved.file)
	g.Expect(err).To(Succeed())
	for want, edit := range map[string][2]string{
		"needs a newer spokeproof":    {"spokeproof.dev/v1", "spokeproof.dev/v2"},
		"not a Finding":               {"kind: Finding", "kind: ExplorationReport"},
		`no workload is called "lon"`: {"workload: long", "workload: lon"},
		"step 1: no disturbance":      {"do: short-cut", "do: cut"},
		"step 1: \"right after that":  {"at: " + whileRunning, "at: " + atOnce},
		"at most once":                {"do: short-cut", "do: restart-kueue"},
		"names no invariant":          {"invariant:", "bug:"},
		`is called "norerun"`:         {"NoRerun", "norerun"},
		`unknown field "step"`:        {"steps:", "step:"},
		"larger than the limit":       {"kind:", strings.Repeat("\n", maxFindingSize) + "kind:"},
	} {
		path := filepath.Join(dir, "edited.yaml")
		g.Expect(os.WriteFile(path, []byte(strings.Replace(string(text), edit[0], edit[1], 1)), 0o600)).To(Succeed())
		g.Expect(ReadFinding(path)).Error().To(MatchError(And(ContainSubstring(path), ContainSubstring(want))))
	}
}
