package explore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/lane"
)

const stepTimeout = 90 * time.Second

// A pool runs trials on one fleet, each on a lane that it has to itself. Lanes are used again, since a namespace costs
// more to make and delete than a trial does.
type pool struct {
	fleet     *fleet.Fleet
	withFixes bool
	// slots bounds how many trials run at once.
	slots chan struct{}

	mu sync.Mutex
	// idle holds the lanes with a second check under true.
	idle map[bool][]*pooledLane
}

type pooledLane struct {
	*lane.Lane
	close func(context.Context) error
	// restartGuard is nil without the fixes.
	restartGuard func()
	stopGuard    func()
}

func (p *pool) open(ctx context.Context, checked bool) (_ *pooledLane, err error) {
	opened := &pooledLane{stopGuard: func() {}}
	env := &scenario.Env{
		Name: "explore-" + rand.String(6), Fleet: p.fleet, Hub: p.fleet.Hub, Spokes: p.fleet.Spokes, Image: fleet.ShellImage,
		Timeout: stepTimeout, Logf: func(string, ...any) {}, Defer: func(cleanup func(context.Context) error) { opened.close = cleanup },
	}
	if opened.Lane, err = lane.Plan(ctx, env, lane.Options{Needs: lane.Links | lane.WorkerLostTimeout | lane.GarbageCollection, Quota: lane.OnlyOnA}); err != nil {
		return nil, fmt.Errorf("a trial cannot run, as %w", err)
	}
	if opened.Hub.AddPreemptor(); checked {
		opened.Hub.AddManualCheck()
	}
	for _, cluster := range p.fleet.Clusters() {
		if err := cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: env.Name}}); err != nil {
			return nil, err
		}
	}
	if p.withFixes {
		guard := opened.AddGuard(nil)
		opened.restartGuard = func() {
			opened.stopGuard()
			guardCtx, stop := context.WithCancel(ctx)
			var running sync.WaitGroup
			running.Go(func() { opened.Abort(guard(guardCtx)) })
			opened.stopGuard = func() { stop(); running.Wait() }
		}
		opened.restartGuard()
	}
	if err := opened.Open(ctx); err != nil {
		opened.discard(ctx)
		return nil, err
	}
	return opened, nil
}

func (l *pooledLane) discard(ctx context.Context) {
	l.stopGuard()
	_ = l.close(ctx) // The fleet takes along whatever is left.
}

func (p *pool) take(ctx context.Context, checked bool) (*pooledLane, error) {
	p.mu.Lock()
	if idle := p.idle[checked]; len(idle) > 0 {
		defer p.mu.Unlock()
		p.idle[checked] = idle[1:]
		return idle[0], nil
	}
	p.mu.Unlock()
	return p.open(ctx, checked)
}

// run runs one trial. With explain, it asks "why" about a violation.
func (p *pool) run(ctx context.Context, plan Plan, restart func(context.Context) error, explain bool) outcome {
	checked := plan.workload().checked
	l, err := p.take(ctx, checked)
	if err != nil {
		return outcome{err: err}
	}
	out := (&trial{Lane: l.Lane, plan: plan, restartKueue: restart, restartGuard: l.restartGuard}).run(ctx)
	if explain && out.violation != (Violation{}) {
		out.causes = why(ctx, l.Lane)
	}
	if ctx.Err() != nil || l.Reset(ctx, lane.OnlyOnA) != nil {
		l.discard(ctx)
		return out
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[checked] = append(p.idle[checked], l)
	return out
}

// why returns the ids of the causes that "spokeproof why" gives for what is left of a trial.
func why(ctx context.Context, l *lane.Lane) (ids []string) {
	// A violation is caught at its first sign, and the state that a user would ask about comes a moment later.
	select {
	case <-ctx.Done():
	case <-time.After(quiet):
	}
	options := diagnose.Options{Hubs: []diagnose.Source{{Name: l.Hub.Name, Config: l.Hub.Config}}, GracePeriod: -1}
	for _, spoke := range l.Spokes {
		options.Spokes = append(options.Spokes, diagnose.Source{Name: spoke.NameOnHub(), Config: spoke.Config})
	}
	// With no answer, the finding only goes without a name.
	if explanation, err := diagnose.Why(ctx, report.Object{Kind: "workload", Namespace: l.Env.Name, Name: l.Hub.Workload().Name}, options); err == nil {
		for _, cause := range explanation.Causes {
			ids = append(ids, cause.ID)
		}
	}
	return ids
}

// runAll runs plans that restart no Kueue, or else all the same one, and tells done of each.
//
// A restart is felt by every lane. So such plans run with no others, a batch at a time: each waits at its event,
// and Kueue is restarted once, when all are there or have ended.
func (p *pool) runAll(ctx context.Context, plans []Plan, explain bool, done func(int, outcome)) {
	var trials sync.WaitGroup
	var barrier *barrier
	for i, plan := range plans {
		if cluster := plan.restarts(); cluster != "" && i%cap(p.slots) == 0 {
			trials.Wait()
			barrier = newBarrier(min(cap(p.slots), len(plans)-i), func() error { return faults.RestartKueue(ctx, p.fleet, cluster) })
		}
		select {
		case p.slots <- struct{}{}:
		case <-ctx.Done():
		}
		arrive, wait := barrier.seat()
		trials.Go(func() {
			defer arrive()
			// Once the search is over, nobody waits for a slot any more.
			if ctx.Err() != nil {
				done(i, outcome{err: context.Cause(ctx)})
				return
			}
			out := p.run(ctx, plan, wait, explain)
			<-p.slots
			done(i, out)
		})
	}
	trials.Wait()
}

// A barrier does something once, when all its trials have arrived.
type barrier struct {
	pending sync.WaitGroup
	passed  chan struct{}
	err     error
}

func newBarrier(trials int, do func() error) *barrier {
	b := &barrier{passed: make(chan struct{})}
	b.pending.Add(trials)
	go func() {
		b.pending.Wait()
		b.err = do()
		close(b.passed)
	}()
	return b
}

// seat returns one trial's part. It must call arrive in any case. Calling wait does that too.
func (b *barrier) seat() (arrive func(), wait func(context.Context) error) {
	if b == nil {
		return func() {}, func(context.Context) error { return errors.New("the plan was not to restart Kueue") }
	}
	once := sync.OnceFunc(b.pending.Done)
	return func() { once(); <-b.passed }, func(ctx context.Context) error {
		once()
		select {
		case <-b.passed:
			return b.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
