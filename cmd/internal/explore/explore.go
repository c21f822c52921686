package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/lane"
)

// Options describe a search or a replay.
type Options struct {
	// Fleet describes the one that is started. Its Progress gets all progress.
	Fleet     fleet.Options
	WithFixes bool
	// Lanes is how many trials run at once; 0 chooses.
	Lanes int

	Seed int64
	// Duration and Trials bound a search. Trials may be 0 for no bound.
	Duration time.Duration
	Trials   int
	// Disturbances is how many a plan has at most. With 0, the workloads are run again and again as they are.
	Disturbances int
	// Dir receives each finding as soon as it is confirmed.
	Dir string

	// Replay are findings to run, Repeat times each, in place of a search.
	Replay []*Finding
	Repeat int
}

func (o Options) validate() error {
	switch {
	case o.Duration <= 0 || o.Repeat <= 0:
		return errors.New("--duration and --repeat must be more than zero")
	case o.Trials < 0 || o.Lanes < 0:
		return errors.New("--trials and --lanes must not be negative")
	case o.Disturbances < 0 || o.Disturbances > maxSteps:
		return fmt.Errorf("--disturbances must be from 0 to %d", maxSteps)
	}
	for _, f := range o.Replay {
		if !o.WithFixes && slices.ContainsFunc(f.Plan.Steps, func(s Step) bool { return s.Do == restartFix }) {
			return fmt.Errorf("%s restarts the dispatch guard, and so needs --with-fixes", f.file)
		}
	}
	return nil
}

// An exploration is one use of one fleet.
type exploration struct {
	Options
	pool  *pool
	began time.Time

	mu     sync.Mutex
	report *Report
	leads  map[Violation]*lead
	// failure is the first error that was not a single trial's.
	failure error
}

// Run starts a fleet, searches or replays on it, and ends it. If ctx ends, the report holds what was found until then.
func Run(ctx context.Context, options Options) (_ *Report, err error) {
	if err := errors.Join(options.validate(), os.MkdirAll(options.Dir, 0o755)); err != nil {
		return nil, err
	}
	options.Fleet.Needs = catalog.Needs{ShortTimeouts: true}
	f, err := fleet.Up(ctx, options.Fleet)
	if err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
		defer cancel()
		err = errors.Join(err, f.Down(ctx))
	}()
	e, err := newExploration(ctx, f, options)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go e.showProgress(ctx, stop)
	if len(options.Replay) > 0 {
		e.replay(ctx)
	} else {
		e.search(ctx)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.report.Seconds, e.report.TrialSeconds = math.Round(time.Since(e.began).Seconds()), math.Round(e.report.TrialSeconds)
	return e.report, errors.Join(e.failure, f.Err())
}

func newExploration(ctx context.Context, f *fleet.Fleet, options Options) (*exploration, error) {
	// The fleet's own connections see every lane's copies, and would wake and collect them even through a cut.
	for _, spoke := range f.Spokes {
		if err := f.Hub.Client.Delete(ctx, &kueue.MultiKueueCluster{ObjectMeta: metav1.ObjectMeta{Name: spoke.Name}}); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	// Trials mostly wait. The hub's Kueue has 64 workers, of which each lane may hold one.
	// More lanes than the cores can serve give no more trials, and make short cuts last too long.
	lanes := min(12*runtime.NumCPU(), 60)
	if options.WithFixes {
		lanes = lanes * 2 / 3
	}
	if f.RunsPods() {
		lanes /= 3
	}
	return &exploration{
		Options: options, began: time.Now(), leads: map[Violation]*lead{},
		pool: &pool{fleet: f, withFixes: options.WithFixes, slots: make(chan struct{}, cmp.Or(options.Lanes, lanes)), idle: map[bool][]*pooledLane{}},
		report: &Report{
			APIVersion: apiVersion, Kind: "ExplorationReport", Versions: f.Versions(), Provider: f.Provider(), WithFixes: options.WithFixes, Seed: options.Seed,
			Inconclusive: map[string]int{}, Findings: []Found{}, Unconfirmed: []Unconfirmed{},
		},
	}, nil
}

func (e *exploration) showProgress(ctx context.Context, stop func()) {
	for ticks := time.Tick(30 * time.Second); e.pool.fleet.Err() == nil; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		e.mu.Lock()
		fmt.Fprintf(e.Fleet.Progress, "%s: %d trials, %d with no verdict, %d different violations\n",
			time.Since(e.began).Round(time.Second), e.report.Trials, e.report.Trials-e.report.Verdicts(), len(e.leads))
		e.mu.Unlock()
	}
	stop()
}

// run runs plans that all restart the same Kueue or none, counts them, and returns their outcomes.
func (e *exploration) run(ctx context.Context, plans []Plan, explain bool, done func(Plan, outcome)) []outcome {
	outcomes := make([]outcome, len(plans))
	e.pool.runAll(ctx, plans, explain, func(i int, out outcome) {
		if outcomes[i] = out; out.err != nil && ctx.Err() != nil {
			return
		}
		e.mu.Lock()
		e.report.Trials++
		if e.report.TrialSeconds += out.took.Seconds(); out.err != nil {
			reason, _, _ := strings.Cut(out.err.Error(), ": ")
			e.report.Inconclusive[reason]++
		}
		if _, missing := errors.AsType[lane.Missing](out.err); missing {
			e.failure = out.err
		}
		e.mu.Unlock()
		if done != nil {
			done(plans[i], out)
		}
	})
	return outcomes
}

func (e *exploration) replay(ctx context.Context) {
	for _, f := range e.Replay {
		e.report.Findings = append(e.report.Findings, Found{Finding: f, File: f.file, Replays: e.Repeat})
	}
	for _, restarts := range append([]string{"", hubName}, spokeNames...) {
		var plans []Plan
		var of []*Found
		for range e.Repeat {
			for i := range e.report.Findings {
				if found := &e.report.Findings[i]; found.Plan.restarts() == restarts {
					plans, of = append(plans, found.Plan), append(of, found)
				}
			}
		}
		for i, out := range e.run(ctx, plans, false, nil) {
			switch found := of[i]; {
			case out.violation == found.Violation:
				found.Seen, found.State, found.Timeline = found.Seen+1, out.state, out.timeline
			case out.violation != Violation{}:
				e.report.Unconfirmed = append(e.report.Unconfirmed, Unconfirmed{out.violation, plans[i], out.timeline, "a replay gave this in place of its finding"})
			}
		}
	}
}
