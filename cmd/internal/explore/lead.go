package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spokeproof/spokeproof/internal/faultplan"
)

// A plan counts as failing if this many more runs all give its violation. The smallest such plan must then give it in
// many more, so that what is saved does not depend on a race.
const confirmations, replays = 3, 9

// A lead is a violation that has been seen.
type lead struct {
	seen  int
	first Unconfirmed
	// untried are plans that gave it, and attempts counts those and the ones that have been followed up.
	untried   []Plan
	attempts  int
	following bool
	finding   *Finding
}

// maxAttempts bounds the plans that are tried for a violation which will not come again.
const maxAttempts = 4

// note records a trial's violation. It returns the work of following that up, if there is any.
func (e *exploration) note(ctx context.Context, plan Plan, out outcome) (follow func()) {
	if out.violation == (Violation{}) {
		return nil
	}
	l := e.leads[out.violation]
	if l == nil {
		l = &lead{first: Unconfirmed{Violation: out.violation, Plan: plan, Timeline: out.timeline}}
		e.leads[out.violation] = l
	}
	// Plans that restart a Kueue need the fleet to themselves, so they never join a queue that is being worked on.
	if l.seen++; l.finding != nil || l.attempts == maxAttempts || l.following && plan.restarts() != "" {
		return nil
	}
	if l.untried, l.attempts = append(l.untried, plan), l.attempts+1; l.following {
		return nil
	}
	l.following = true
	return func() { e.follow(ctx, l) }
}

// follow tries a lead's plans until one is confirmed, and saves that.
func (e *exploration) follow(ctx context.Context, l *lead) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(l.untried) > 0 && l.finding == nil {
		plan := l.untried[0]
		l.untried = l.untried[1:]
		e.mu.Unlock()
		finding, err := e.confirm(ctx, plan, l.first.Violation)
		e.mu.Lock()
		if l.finding = finding; err != nil {
			l.first.Reason = err.Error()
		} else {
			e.failure = errors.Join(e.failure, finding.save(e.Dir))
			fmt.Fprintf(e.Fleet.Progress, "found %s: %s (%s)\n", finding.Invariant, finding.Symptom, cmp.Or(finding.Bug, "not in the catalogue"))
		}
	}
	l.following = false
}

// always runs a plan some times, and returns an error unless it gave the violation in each. A few runs that have no verdict,
// as on a busy machine, say nothing either way and are made up for.
func (e *exploration) always(ctx context.Context, plan Plan, v Violation, times int, explain bool) (outcomes []outcome, _ error) {
	for spare := times; len(outcomes) < times; {
		for _, out := range e.run(ctx, slices.Repeat([]Plan{plan}, times-len(outcomes)), explain, nil) {
			switch {
			case out.violation == v:
				outcomes = append(outcomes, out)
			case ctx.Err() != nil:
				return nil, errors.New("the search ended first")
			case out.violation != Violation{}:
				return nil, fmt.Errorf("a repeat gave %s instead: %s", out.violation.Invariant, out.violation.Symptom)
			case out.err == nil:
				return nil, errors.New("a repeat broke nothing")
			case spare == 0 || errors.Is(out.err, errNotPlaced):
				return nil, fmt.Errorf("a repeat had no verdict: %w", out.err)
			default:
				spare--
			}
		}
	}
	return outcomes, nil
}

// confirm runs a plan again, and shrinks it. It returns an error unless the violation came every time.
func (e *exploration) confirm(ctx context.Context, plan Plan, v Violation) (*Finding, error) {
	var finding *Finding
	repeat := func(steps []Step) error {
		plan := Plan{plan.Workload, steps}
		outcomes, err := e.always(ctx, plan, v, confirmations, true)
		if err == nil {
			finding = &Finding{
				Violation: v, KueueVersion: e.report.Versions["kueue"], WithFixes: e.WithFixes, Plan: plan, State: outcomes[0].state, Timeline: outcomes[0].timeline,
			}
			finding.name(slices.Concat(outcomes[0].causes, outcomes[1].causes))
		}
		return err
	}
	if err := repeat(plan.Steps); err != nil {
		return nil, err
	}
	// The workloads have already run with no step, and a violation of theirs is followed up from there.
	faultplan.Shrink(plan.Steps, atOnce, func(steps []Step) bool { return len(steps) > 0 && repeat(steps) == nil })
	if _, err := e.always(ctx, finding.Plan, v, replays, false); err != nil {
		return nil, err
	}
	return finding, nil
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
