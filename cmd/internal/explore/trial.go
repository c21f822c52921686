package explore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/link"
)

// quiet is how long a lane goes without a change before it counts as having reacted. MultiKueue and the Job
// controller each gather events for a second. It decides only when the next step comes, and never a verdict.
const quiet = 2500 * time.Millisecond

var errNotPlaced = errors.New("a disturbance could not be placed, as its event did not come or it did not apply then")

// An outcome is what one trial showed.
type outcome struct {
	// violation is zero if all invariants held, or if err is set.
	violation Violation
	// err says why the trial has no verdict.
	err      error
	state    string
	timeline []lane.Event
	// events came after the plan's last step. For each, applicable names the disturbances that could be done then.
	events     []string
	applicable map[string][]string
	// causes are the ids that "why" gives for the violation.
	causes []string
	took   time.Duration
}

// A fault is a disturbance that lasts until it is lifted.
type fault struct {
	site       *lane.Site
	cut, short bool
	lift       func(context.Context)
}

// A trial is one run of a plan on a lane.
type trial struct {
	*lane.Lane
	plan         Plan
	workload     workload
	restartKueue func(context.Context) error
	restartGuard func()

	// acting is held at an event, which may be a request of Kueue's. It guards the fields below.
	acting    sync.Mutex
	placed    int
	restarted bool
	outcome   outcome

	// mu guards the rest, and is never held while waiting.
	mu                 sync.Mutex
	faults             []fault
	disturbed          bool
	submitted, deleted bool
	approving, ending  bool
	violation          Violation
	// excused are the spokes on which a Job may be stopped for now, and excusedJobs the Jobs that were there then.
	excused     map[*lane.Site]bool
	excusedJobs map[types.UID]bool
	// mayRerun is true if something came between the pod's end and the hub's learning of it, for longer than is promised.
	mayRerun bool
	// hosted is the Job that was last seen running on each spoke while the hub named that spoke.
	hosted map[*lane.Site]lane.Job
	// finished is the mark of the last submission that the hub has shown as finished.
	finished string
}

func (t *trial) with(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

func locked[T any](t *trial, read func() T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return read()
}

func (t *trial) run(ctx context.Context) outcome {
	began := time.Now()
	ctx, stop := context.WithCancel(ctx)
	t.workload, t.outcome.applicable = t.plan.workload(), map[string][]string{}
	t.excused, t.excusedJobs, t.hosted = map[*lane.Site]bool{}, map[types.UID]bool{}, map[*lane.Site]lane.Job{}
	var background sync.WaitGroup
	background.Go(func() { t.tend(ctx) })
	t.When(func() bool { t.checkAlways(); return false }, func() {})
	t.Intercept(func(_ context.Context, spoke *lane.Site, request link.Request, after bool) {
		if event := writeEvent(request.Verb, request.Resource, spoke.Name, after); event != "" && request.FromKueue {
			t.at(ctx, event)
		}
	})
	t.runWorkload(ctx)
	t.Intercept(nil)

	t.acting.Lock()
	defer t.acting.Unlock()
	verdict, reason := t.Verdict()
	out := t.outcome
	out.state, out.timeline, out.took = t.State(), t.Timeline(), time.Since(began)
	switch out.violation = locked(t, func() Violation { return t.violation }); {
	case verdict == scenario.Inconclusive:
		out.violation, out.err = Violation{}, errors.New(reason)
	case verdict == scenario.Affected && out.violation == Violation{}:
		// The lane watches for that by itself.
		out.violation = Violation{runsOnce, "the Job runs on two connected spokes at once"}
	case verdict == scenario.NotAffected && t.placed < len(t.plan.Steps):
		out.violation, out.err = Violation{}, errNotPlaced
	}
	t.placed = len(t.plan.Steps)
	stop()
	background.Wait()
	return out
}

// runWorkload takes the Job through its life. After each stage, it lifts the faults that were placed in that.
func (t *trial) runWorkload(ctx context.Context) {
	// The collector could come at any time up to a minute. It is kept to the latest, so that a plan decides the order of events.
	var collect []func()
	for _, spoke := range t.Spokes {
		collect = append(collect, spoke.Refuse(func(r link.Request) bool {
			return r == link.Request{Verb: "list", Resource: "workloads", FromKueue: true}
		}))
	}
	t.at(ctx, beforeSubmit)
	t.submit(ctx)
	if t.workload.checked {
		t.Quiet(ctx, quiet)
		t.at(ctx, beforeApprove)
		t.checkAtRest(ctx, 0, false)
		t.with(func() { t.approving = true })
	}
	if t.Until(ctx, quiet, t.Running); !t.workload.alone {
		t.GiveQuota(ctx, t.B)
	}
	t.liftFaults(ctx)

	if t.awaitPod(ctx) && t.workload.long {
		t.Wait(ctx, t.WorkerLostTimeout()+time.Second)
	}
	for t.awaitPod(ctx) && t.at(ctx, whileRunning) {
		t.liftFaults(ctx)
	}
	if t.Started() {
		t.with(func() { t.mayRerun = false })
		t.at(ctx, beforeExit)
	}
	t.with(func() { t.ending = true })
	t.endPods(ctx)
	t.liftFaults(ctx)
	for _, resume := range collect {
		resume()
	}
	t.checkAtRest(ctx, 0, true)
	// Kueue's last writes are events too.
	for t.acting.Lock(); locked(t, func() bool { return t.disturbed }) && !t.Ended(); t.acting.Lock() {
		t.acting.Unlock()
		t.liftFaults(ctx)
		t.checkAtRest(ctx, 0, true)
	}
	t.acting.Unlock()
	t.ExpectNow("all invariants hold", true)
}

func (t *trial) submit(ctx context.Context) {
	t.Submit(ctx)
	t.with(func() { t.submitted, t.deleted = true, false })
}

// awaitPod waits out the Job controller's backoff after a failed pod, and reports whether the Job is running.
func (t *trial) awaitPod(ctx context.Context) bool {
	t.Within(ctx, t.Env.Timeout, func() bool { return t.Running() || !t.wanted() || len(t.SpokesWhere(t.executes)) == 0 })
	return t.Running() && t.wanted() && !t.Ended()
}

// tend plays the parts that an ordinary workload leaves to others: the second check's controller, and the pods' program.
func (t *trial) tend(ctx context.Context) {
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if locked(t, func() bool { return t.approving }) && t.Hub.AwaitsApproval() {
			t.ApproveNow(context.WithoutCancel(ctx), t.Hub)
		}
		if locked(t, func() bool { return t.ending }) {
			t.endPods(context.WithoutCancel(ctx))
		}
	}
}

// endPods leaves alone the pods of a Job that has been deleted, which it is for Kueue to stop.
func (t *trial) endPods(ctx context.Context) {
	for _, spoke := range t.SpokesWhere(func(s *lane.Site) bool { return t.wanted() && s.Runs() && !s.PodsToldToEnd() }) {
		t.EndPods(ctx, spoke, 0)
	}
}

// at places the plan's next steps if they are due at an event, and reports whether any was.
func (t *trial) at(ctx context.Context, event string) (placed bool) {
	t.acting.Lock()
	defer t.acting.Unlock()
	for t.placed < len(t.plan.Steps) && t.plan.Steps[t.placed].At == event && !t.Ended() && ctx.Err() == nil {
		d := disturbanceNamed(t.plan.Steps[t.placed].Do)
		if !d.applies(t) {
			return placed
		}
		t.with(func() { t.disturbed = true })
		d.do(ctx, t)
		t.placed, placed, event = t.placed+1, true, atOnce
	}
	if t.placed == len(t.plan.Steps) && !slices.Contains(t.outcome.events, event) && ctx.Err() == nil {
		t.outcome.events = append(t.outcome.events, event)
		for _, d := range disturbances {
			if d.applies(t) {
				t.outcome.applicable[event] = append(t.outcome.applicable[event], d.name)
			}
		}
	}
	return placed
}

// hold notes that a site need not run the Job until lift has been called.
func (t *trial) hold(site *lane.Site, lift func(context.Context)) {
	t.with(func() { t.faults = append(t.faults, fault{site: site, lift: lift}) })
}

func (t *trial) has(matches func(fault) bool) bool {
	return locked(t, func() bool { return slices.ContainsFunc(t.faults, matches) })
}

func (t *trial) isHeld(site *lane.Site) bool {
	return t.has(func(f fault) bool { return f.site == site })
}

// excuseStops notes a cause for which Jobs on some spokes may be stopped, until the faults have been lifted.
func (t *trial) excuseStops(spokes ...*lane.Site) {
	t.with(func() {
		for _, spoke := range spokes {
			t.excused[spoke], t.excusedJobs[spoke.Job().UID] = true, true
		}
		t.mayRerun = true
	})
}

// liftFaults lets the fleet react to the faults, judges it while they last, lifts them, and judges it again.
// Lifting alone would hide each bug that ends with its fault.
func (t *trial) liftFaults(ctx context.Context) {
	for began := time.Now(); t.wasDisturbed() && !t.Ended(); {
		timeout := t.WorkerLostTimeout()
		short := func(f fault) bool { return f.short }
		t.Until(ctx, quiet, func() bool { return t.has(func(f fault) bool { return f.short && f.site.LostFor(timeout/2) }) })
		if t.has(short) && !t.has(func(f fault) bool { return !f.short }) {
			t.at(ctx, beforeLifting)
		}
		t.lift(ctx, short)
		if t.has(func(fault) bool { return true }) {
			for t.has(func(f fault) bool { return f.cut && !f.site.LostFor(timeout+time.Second) }) && !t.Ended() {
				t.Wait(ctx, 250*time.Millisecond)
			}
			t.Quiet(ctx, quiet)
			t.checkAtRest(ctx, 0, false)
			if t.at(ctx, beforeLifting) {
				continue
			}
			t.lift(ctx, func(fault) bool { return true })
		}
		t.Quiet(ctx, quiet)
		if !locked(t, func() bool { return t.disturbed }) {
			// Kueue's backoff after an error grows to about as long as the error has lasted.
			t.checkAtRest(ctx, time.Since(began), false)
		}
	}
	t.with(func() { clear(t.excused) })
	t.checkAtRest(ctx, 0, false)
}

// wasDisturbed reports whether anything has been done since it was last asked. It waits for a step that is being placed.
func (t *trial) wasDisturbed() (disturbed bool) {
	t.acting.Lock()
	defer t.acting.Unlock()
	t.with(func() { disturbed, t.disturbed = t.disturbed || len(t.faults) > 0, false })
	return disturbed
}

func (t *trial) lift(ctx context.Context, matches func(fault) bool) {
	var due []fault
	t.with(func() {
		for _, f := range t.faults {
			if matches(f) {
				due = append(due, f)
			}
		}
		t.faults = slices.DeleteFunc(t.faults, matches)
	})
	for _, f := range due {
		if f.lift(ctx); f.short && f.site.LostFor(t.WorkerLostTimeout()) {
			t.Abort(errors.New("a short cut lasted longer than workerLostTimeout"))
		}
	}
}
