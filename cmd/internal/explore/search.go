package explore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
)

// batchesPerRestart is how many batches of other trials there are for each that restarts a Kueue, during which the fleet is mostly idle.
const batchesPerRestart = 18

// search runs the workloads as they are, and then rounds of plans until the time or the plans are used up.
func (e *exploration) search(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, e.Duration)
	defer cancel()
	defer e.collect()
	planner, left := newPlanner(e.Seed, e.Disturbances), cmp.Or(e.Trials, math.MaxInt)
	var followers sync.WaitGroup
	defer followers.Wait()
	round := func(plans []Plan) int {
		plans = plans[:min(len(plans), left)]
		left -= len(plans)
		var later []func()
		outcomes := e.run(ctx, plans, false, func(plan Plan, out outcome) {
			e.mu.Lock()
			defer e.mu.Unlock()
			switch follow := e.note(ctx, plan, out); {
			case follow == nil:
			case plan.restarts() == "":
				followers.Go(follow)
			default:
				// Its own restarts must not hit the trials of this round.
				later = append(later, follow)
			}
		})
		for _, follow := range later {
			follow()
		}
		// In the order of the plans, and not of their ends, so that the seed decides what comes next.
		for i, out := range outcomes {
			if out.err == nil && out.violation == (Violation{}) {
				planner.learn(plans[i], out)
			}
		}
		return len(plans)
	}
	ordinary, lanes, turns := ordinaryPlans(), cap(e.pool.slots), append([]string{hubName}, spokeNames...)
	for ran := round(ordinary); ran > 0 && ctx.Err() == nil && e.hasVerdicts(); {
		if e.Disturbances == 0 {
			ran = round(slices.Repeat(ordinary, 2*lanes))
			continue
		}
		ran = round(planner.next(batchesPerRestart*lanes, ""))
		followers.Wait()
		// The clusters take turns, and one with no plan left passes.
		for range len(turns) {
			plans := planner.next(lanes, turns[0])
			if turns = append(turns[1:], turns[0]); len(plans) > 0 {
				ran += round(plans)
				break
			}
		}
	}
}

// ordinaryPlans run each workload with no disturbance.
func ordinaryPlans() (plans []Plan) {
	for _, w := range workloads {
		plans = append(plans, Plan{Workload: w.name, Steps: []Step{}})
	}
	return plans
}

// hasVerdicts is false if no trial can be completed on this fleet, so that more would be of no use.
func (e *exploration) hasVerdicts() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.report.Verdicts() > 0
}
