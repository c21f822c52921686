package faultplan_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/internal/faultplan"
)

type step = faultplan.Step[string, int]

func TestExtendPlacesEachFaultThatAppliesAtEachEvent(t *testing.T) {
	plan := slices.Grow([]step{{At: "a", Do: 1}}, 4)
	faults := map[string][]int{"b": {2, 3}, "d": {2}}
	NewWithT(t).Expect(faultplan.Extend(plan, []string{"b", "c", "d"}, func(event string) []int { return faults[event] })).To(Equal([][]step{
		{plan[0], {At: "b", Do: 2}}, {plan[0], {At: "b", Do: 3}}, {plan[0], {At: "d", Do: 2}},
	}))
}

func TestShrinkLeavesExactlyTheStepsThatMatterAtTheirMoments(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var plan, needed []step
		moment := ""
		for fault := range 1 + random.IntN(5) {
			next := step{At: "at once", Do: fault}
			if fault == 0 || random.IntN(2) == 0 {
				moment = string(rune('a' + fault))
				next.At = moment
			}
			if plan = append(plan, next); random.IntN(2) == 0 {
				needed = append(needed, step{At: moment, Do: fault})
			}
		}
		moments := func(plan []step) []step {
			plan = slices.Clone(plan)
			for i := range plan {
				if plan[i].At == "at once" {
					plan[i].At = plan[i-1].At
				}
			}
			return plan
		}
		shrunk := faultplan.Shrink(plan, "at once", func(plan []step) bool {
			return !slices.ContainsFunc(needed, func(s step) bool { return !slices.Contains(moments(plan), s) })
		})
		g.Expect(moments(shrunk)).To(HaveExactElements(needed), "from %v", plan)
	}
}
