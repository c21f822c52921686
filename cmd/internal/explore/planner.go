package explore

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/spokeproof/spokeproof/internal/faultplan"
)

// A planner decides what to try next. Given the same seed and the same recorded events, it gives the same plans.
// It knows the workloads' events and which disturbances apply, and nothing of any bug.
type planner struct {
	seed     int64
	maxSteps int
	// waiting holds the plans that have yet to run, by their number of steps.
	waiting [maxSteps + 1][]Plan
	// tried counts how often each pair of disturbances has been planned.
	tried map[string]int
}

// extensionsPerPlan keeps the longer plans spread over many shorter ones.
const extensionsPerPlan = 8

func newPlanner(seed int64, steps int) *planner {
	return &planner{seed: seed, maxSteps: steps, tried: map[string]int{}}
}

// learn adds the plans that extend one which has run and broken nothing.
func (p *planner) learn(plan Plan, out outcome) {
	if len(plan.Steps) >= p.maxSteps {
		return
	}
	var plans []Plan
	for _, steps := range faultplan.Extend(plan.Steps, out.events, func(event string) []string { return out.applicable[event] }) {
		plans = append(plans, Plan{plan.Workload, steps})
	}
	if len(plan.Steps) > 0 {
		p.sort(plans, func(plan Plan) int { return p.tried[lastPair(plan)] })
		plans = plans[:min(len(plans), extensionsPerPlan)]
		for _, plan := range plans {
			p.tried[lastPair(plan)]++
		}
	}
	p.waiting[len(plan.Steps)+1] = append(p.waiting[len(plan.Steps)+1], plans...)
}

func lastPair(plan Plan) string {
	return plan.Steps[len(plan.Steps)-2].Do + " " + plan.Steps[len(plan.Steps)-1].Do
}

// sort orders plans by a rank, and within a rank by chance.
func (p *planner) sort(plans []Plan, rank func(Plan) int) {
	lots := make(map[string]uint64, len(plans))
	for _, plan := range plans {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(plan.String() + strconv.FormatInt(p.seed, 10) + plan.String())) // It never fails.
		lots[plan.String()] = hash.Sum64() * 0x9e3779b97f4a7c15
	}
	slices.SortFunc(plans, func(a, b Plan) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(lots[a.String()], lots[b.String()]))
	})
}

// narrowSteps counts the steps that are placed at one of Kueue's requests. A real fault seldom hits so short a moment.
func narrowSteps(plan Plan) (n int) {
	for _, step := range plan.Steps {
		if !slices.Contains(workloadEvents, step.At) {
			n++
		}
	}
	return n
}

// next takes up to n plans that restart the Kueue of one cluster, or with "" of none. Half have one step, as long as there
// are such. The likelier come first: those with fewer steps at narrow moments.
func (p *planner) next(n int, restarts string) (plans []Plan) {
	take := func(steps, count int) {
		p.sort(p.waiting[steps], narrowSteps)
		p.waiting[steps] = slices.DeleteFunc(p.waiting[steps], func(plan Plan) bool {
			if count <= 0 || plan.restarts() != restarts {
				return false
			}
			plans, count = append(plans, plan), count-1
			return true
		})
	}
	take(1, n/2)
	take(2, n/3)
	for _, steps := range []int{3, 1, 2} {
		take(steps, n-len(plans))
	}
	return plans
}
