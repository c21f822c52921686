package lane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// A trigger fires once, at the first change after which its condition holds.
type trigger struct {
	holds func() bool
	fire  func()
}

// When calls fire once, as soon as a condition holds, even if only for a moment. Neither function may wait.
func (l *Lane) When(holds func() bool, fire func()) (cancel func()) {
	t := &trigger{holds, sync.OnceFunc(fire)}
	l.mu.Lock()
	l.triggers[t] = true
	l.mu.Unlock()
	l.try(t)
	return func() { l.forget(t) }
}

func (l *Lane) try(t *trigger) {
	if t.holds() {
		l.forget(t)
		t.fire()
	}
}

func (l *Lane) forget(t *trigger) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.triggers, t)
}

func (l *Lane) fire() {
	l.mu.Lock()
	triggers := slices.Collect(maps.Keys(l.triggers))
	l.mu.Unlock()
	for _, t := range triggers {
		l.try(t)
	}
}

// Seen returns a condition that is true once the given one has held at any time from now on.
func (l *Lane) Seen(holds func() bool) func() bool {
	seen := make(chan struct{})
	l.When(holds, func() { close(seen) })
	return func() bool {
		select {
		case <-seen:
			return true
		default:
			return holds()
		}
	}
}

// Forbid breaks the promise as soon as a symptom appears, at any time from now on.
func (l *Lane) Forbid(symptom string, appears func() bool) (allow func()) {
	return l.When(appears, func() { l.Fail("%s", symptom) })
}

// Within reports whether a condition holds before some time has passed.
func (l *Lane) Within(ctx context.Context, limit time.Duration, holds func() bool) bool {
	if l.Ended() {
		return false
	}
	l.mu.Lock()
	held, ended := make(chan struct{}), l.ended
	l.mu.Unlock()
	defer l.When(holds, func() { close(held) })()
	select {
	case <-held:
		return true
	case <-time.After(limit):
		return holds()
	case <-ctx.Done():
		l.Abort(context.Cause(ctx))
	case <-ended:
	}
	return false
}

// Await waits for something that the test builds on. If that never comes, the test has no verdict.
func (l *Lane) Await(ctx context.Context, what string, holds func() bool) {
	l.AwaitAfter(ctx, 0, what, holds)
}

// AwaitAfter is Await for what takes one of Kueue's timers.
func (l *Lane) AwaitAfter(ctx context.Context, timer time.Duration, what string, holds func() bool) {
	if limit := timer + l.Env.Timeout; !l.Within(ctx, limit, holds) {
		l.Abort(fmt.Errorf("waiting for %s: timed out after %s (%s)", what, limit, l.State()))
	}
}

// Expect waits for what is promised. The promise is broken if that has not come when the grace period is over.
func (l *Lane) Expect(ctx context.Context, promise string, holds func() bool) {
	l.ExpectAfter(ctx, 0, promise, holds)
}

// ExpectAfter is Expect for what takes one of Kueue's timers. The grace period starts after it.
func (l *Lane) ExpectAfter(ctx context.Context, timer time.Duration, promise string, holds func() bool) {
	if limit := timer + l.Env.GracePeriod; !l.Within(ctx, limit, holds) {
		l.Fail("expected that %s, and after %s it was not so", promise, limit)
	}
	l.keep(promise)
}

// ExpectNow is Expect for what must already be so.
func (l *Lane) ExpectNow(promise string, holds bool) {
	if !holds {
		l.Fail("expected that %s, and it was not so", promise)
	}
	l.keep(promise)
}

func (l *Lane) keep(promise string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = promise
}

// WorkerLostTimeout is how long the hub waits for a spoke that it cannot reach.
func (l *Lane) WorkerLostTimeout() time.Duration {
	return l.Kueue.MultiKueue.WorkerLostTimeout.Duration
}

// Wait lets time pass, for a test of what Kueue's timers do.
func (l *Lane) Wait(ctx context.Context, d time.Duration) {
	l.Within(ctx, d, func() bool { return false })
}

// Until reports whether a condition holds before the lane has gone without a change for some time.
// A lane that never comes to rest is given up on after the Env's Timeout.
func (l *Lane) Until(ctx context.Context, quiet time.Duration, holds func() bool) bool {
	for began, left := time.Now(), quiet; left > 0 && time.Since(began) < l.Env.Timeout && !l.Ended(); {
		if l.Within(ctx, left, holds) {
			return true
		}
		l.mu.Lock()
		left = quiet - time.Since(l.lastChange)
		l.mu.Unlock()
	}
	return false
}

// Quiet waits until the lane has gone without a change for some time.
func (l *Lane) Quiet(ctx context.Context, quiet time.Duration) {
	l.Until(ctx, quiet, func() bool { return false })
}

// Settle returns once MultiKueue has acted on the hub's Workload as it is now, so that its doing nothing counts.
func (l *Lane) Settle(ctx context.Context) {
	// MultiKueue waits a second before it handles a change on a spoke.
	quiet := 2 * time.Second
	if l.A.Link == nil {
		// Its requests cannot be seen, and its client for a spoke may have a backlog.
		quiet = min(10*time.Second, l.Env.GracePeriod)
	} else {
		// The first pass may have begun before the call. The second has ended when the third begins.
		l.Reconcile(ctx, 3)
	}
	l.Quiet(ctx, quiet)
}

// AwaitIdle is Settle for a test that must not wake MultiKueue. It waits until that has stopped reading the spokes.
func (l *Lane) AwaitIdle(ctx context.Context) {
	for reads, began := -1, time.Now(); reads != l.A.Reads()+l.B.Reads() && time.Since(began) < l.Env.Timeout; {
		reads = l.A.Reads() + l.B.Reads()
		l.Quiet(ctx, 3*time.Second)
	}
}

// Reconcile has MultiKueue look at the hub's Workload a number of times, and sees it read a spoke for each.
func (l *Lane) Reconcile(ctx context.Context, times int) {
	reachable := l.SpokesWhere(func(s *Site) bool { return s.Connected() && !s.Link.IsCut() })
	if len(reachable) == 0 {
		l.Abort(errors.New("the hub reaches no spoke, so nothing shows that MultiKueue is at work"))
		return
	}
	for range times {
		before := reachable[0].Reads()
		if !l.Ended() {
			l.Abort(l.touch(ctx))
		}
		l.Await(ctx, "MultiKueue to read the Workload's copy", func() bool { return reachable[0].Reads() > before })
		// MultiKueue's writes have a precondition, so a change that came before them would undo the pass.
		l.Wait(ctx, 150*time.Millisecond)
	}
	// A pass that did lose its write is made again.
	for reads, tries := -1, 0; reads != reachable[0].Reads() && tries < 4; tries++ {
		reads = reachable[0].Reads()
		l.Wait(ctx, 500*time.Millisecond)
	}
}

// Touch annotates the hub's Workload, as any controller may. That has MultiKueue look at it again.
func (l *Lane) Touch(ctx context.Context) {
	l.Do("annotate the hub's Workload", func() error { return client.IgnoreNotFound(l.touch(ctx)) })
}

func (l *Lane) touch(ctx context.Context) error {
	return annotate(ctx, l.Hub, &kueue.Workload{}, l.Hub.Workload().Name, touchedAnnotation, time.Now().Format(time.RFC3339Nano))
}
