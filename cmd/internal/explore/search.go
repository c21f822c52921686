package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/spokeproof/spokeproof/internal/faultplan"
)

// A plan counts as failing if this many more runs all give its violation. The smallest such plan must then give it in
// many more, so that what is saved does not depend on a race.
const confirmations, replays = 3, 12

// roundsBetweenRestarts is how many batches of other trials there are for each that restarts a Kueue.
const roundsBetweenRestarts = 12

// A lead is a violation that has been seen.
type lead struct {
	seen  int
	first Unconfirmed
	// following is true while a plan for it is being confirmed. attempts counts those.
	following bool
	attempts  int
	finding   *Finding
}

// maxAttempts bounds the plans that are tried for a violation which will not come again.
const maxAttempts = 4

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
	var ordinary []Plan
	for _, w := range workloads {
		ordinary = append(ordinary, Plan{Workload: w.name, Steps: []Step{}})
	}
	lanes := cap(e.pool.slots)
	for ran := round(ordinary); ran > 0 && ctx.Err() == nil && e.hasVerdicts(); {
		if e.Disturbances == 0 {
			ran = round(slices.Repeat(ordinary, 2*lanes))
			continue
		}
		ran = round(planner.next(roundsBetweenRestarts*lanes, ""))
		followers.Wait()
		for _, cluster := range append([]string{hubName}, spokeNames...) {
			ran += round(planner.next(lanes, cluster))
		}
	}
}

// note records a trial's violation. It returns the work of following that up, if there is any.
func (e *exploration) note(ctx context.Context, plan Plan, out outcome) (follow func()) {
	if out.violation == (Violation{}) {
		return nil
	}
	l := e.leads[out.violation]
	if l == nil {
		l = &lead{first: Unconfirmed{out.violation, plan, out.timeline}}
		e.leads[out.violation] = l
	}
	if l.seen++; l.following || l.finding != nil || l.attempts == maxAttempts {
		return nil
	}
	l.following, l.attempts = true, l.attempts+1
	return func() {
		finding := e.confirm(ctx, plan, out.violation)
		e.mu.Lock()
		defer e.mu.Unlock()
		if l.following, l.finding = false, finding; finding != nil {
			e.failure = errors.Join(e.failure, finding.save(e.Dir))
			fmt.Fprintf(e.Fleet.Progress, "found %s: %s (%s)\n", finding.Invariant, finding.Symptom, cmp.Or(finding.Bug, "not in the catalogue"))
		}
	}
}

// confirm runs a plan again, and shrinks it. It returns nil unless the violation came every time.
func (e *exploration) confirm(ctx context.Context, plan Plan, v Violation) (finding *Finding) {
	always := func(plan Plan, times int, explain bool) ([]outcome, bool) {
		outcomes := e.run(ctx, slices.Repeat([]Plan{plan}, times), explain, nil)
		return outcomes, !slices.ContainsFunc(outcomes, func(out outcome) bool { return out.violation != v })
	}
	fails := func(steps []Step) bool {
		plan := Plan{plan.Workload, steps}
		outcomes, failed := always(plan, confirmations, true)
		if failed {
			finding = &Finding{
				Violation: v, KueueVersion: e.report.Versions["kueue"], WithFixes: e.WithFixes, Plan: plan, State: outcomes[0].state, Timeline: outcomes[0].timeline,
			}
			finding.name(slices.Concat(outcomes[0].causes, outcomes[1].causes))
		}
		return failed
	}
	if !fails(plan.Steps) {
		return nil
	}
	// The workloads have already run with no step, and a violation of theirs is followed up from there.
	faultplan.Shrink(plan.Steps, atOnce, func(steps []Step) bool { return len(steps) > 0 && fails(steps) })
	if _, failed := always(finding.Plan, replays, false); !failed {
		return nil
	}
	return finding
}

func (e *exploration) collect() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, v := range slices.SortedFunc(maps.Keys(e.leads), func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Invariant, b.Invariant), cmp.Compare(a.Symptom, b.Symptom))
	}) {
		if l := e.leads[v]; l.finding != nil {
			e.report.Findings = append(e.report.Findings, Found{Finding: l.finding, File: l.finding.file, Seen: l.seen})
		} else {
			e.report.Unconfirmed = append(e.report.Unconfirmed, l.first)
		}
	}
}

// hasVerdicts is false if no trial can be completed on this fleet, so that more would be of no use.
func (e *exploration) hasVerdicts() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.report.Verdicts() > 0
}
