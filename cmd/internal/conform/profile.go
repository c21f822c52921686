package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/cmd/internal/profilereport"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/internal/upstream"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

// behaviourRun is one behaviour on its way to a result.
type behaviourRun struct {
	multikueueprofile.Behaviour
	result *profilereport.Test
	// check is nil unless the behaviour has been planned, and can run.
	check *check
	trial *lane.Trial
	guard func(context.Context) error
}

// RunProfile runs behaviours on the user's clusters, or with no Hub on our own fleet, and returns the report.
// It returns an error too if it was interrupted or could not clean up.
func RunProfile(ctx context.Context, options Options, behaviours []multikueueprofile.Behaviour) (_ *profilereport.Report, err error) {
	began, s := time.Now(), &session{Options: options}
	if err := errors.Join(s.validateProfile(), s.open(ctx)); err != nil {
		return nil, err
	}
	if s.Hub == nil {
		s.Fleet.Needs = catalog.Needs{ShortTimeouts: true}
		if s.lease, err = (suite.Settings{Fleet: s.Fleet, UseFleet: s.UseFleet}).Acquire(ctx); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, s.lease.Close(ctx)) }()
	}
	report := &profilereport.Report{
		APIVersion: profilereport.APIVersion, Kind: profilereport.Kind, Date: metav1.Now(), Profile: multikueueprofile.Name,
		Subject: s.subject(ctx), Tests: make([]profilereport.Test, len(behaviours)),
	}
	var runs []*behaviourRun
	for i, b := range behaviours {
		report.Tests[i] = profilereport.Test{
			Name: b.Name, Level: string(b.Level), Topic: string(b.Topic), Promise: b.Promise, Source: b.Source, UpstreamReport: b.UpstreamReport, Bug: b.Bug,
			Result: profilereport.Inconclusive, Reason: "the run ended before it",
		}
		runs = append(runs, &behaviourRun{Behaviour: b, result: &report.Tests[i]})
	}
	if s.lease != nil {
		err = s.runWithEachDispatcher(ctx, runs)
	} else if err = s.confirm(ctx, s.planBehaviours(ctx, runs)); err != nil {
		return nil, err
	} else {
		err = s.runBehaviours(ctx, runs)
	}
	report.Seconds = secondsSince(began)
	return report, errors.Join(context.Cause(ctx), err)
}

func secondsSince(t time.Time) float64 { return math.Round(time.Since(t).Seconds()*10) / 10 }

// runWithEachDispatcher restarts the hub's Kueue for the behaviours that need another dispatcher than it has.
func (s *session) runWithEachDispatcher(ctx context.Context, runs []*behaviourRun) (failures error) {
	f := s.lease.Fleet
	settings, _, err := lane.ReadSettings(ctx, f.Hub.Client)
	if err != nil {
		return err
	}
	configured := settings.MultiKueue.DispatcherName
	usual := upstream.AllAtOnce
	if configured == upstream.Incremental {
		usual = configured
	}
	if s.lease.Kept {
		defer func() {
			_, err := lane.UseDispatcher(context.WithoutCancel(ctx), f, configured)
			failures = errors.Join(failures, err)
		}()
	}
	for _, dispatcher := range []string{upstream.AllAtOnce, upstream.Incremental, lane.External} {
		due := slices.DeleteFunc(slices.Clone(runs), func(r *behaviourRun) bool { return cmp.Or(r.Dispatcher, usual) != dispatcher })
		if len(due) == 0 || ctx.Err() != nil {
			continue
		}
		if _, err := lane.UseDispatcher(ctx, f, dispatcher); err != nil {
			return errors.Join(failures, err)
		}
		s.planBehaviours(ctx, due)
		failures = errors.Join(failures, s.runBehaviours(ctx, due))
	}
	return errors.Join(failures, f.Err())
}

// planBehaviours only reads, and returns the checks of those that can run.
func (s *session) planBehaviours(ctx context.Context, runs []*behaviourRun) (checks []*check) {
	for _, r := range runs {
		env := s.usersEnv()
		if s.lease != nil {
			env = s.ownEnv()
		}
		c, err := s.planIn(ctx, env, r.Test.Scenario(r.Name))
		if err == nil {
			r.trial, _ = c.trial.(*lane.Trial)
			if s.WithFixes {
				r.guard = r.trial.AddGuard(nil)
			}
			r.check, checks = c, append(checks, c)
			continue
		}
		if _, missing := errors.AsType[lane.Missing](err); missing {
			r.result.Result = profilereport.Skipped
		}
		r.result.Reason = err.Error()
	}
	return checks
}

func (s *session) runBehaviours(ctx context.Context, runs []*behaviourRun) (failures error) {
	var (
		mu    sync.Mutex
		group errgroup.Group
	)
	// Behaviours mostly wait. Those on a user's clusters share one connection to each spoke, which Kueue holds to 5 requests a second.
	atOnce := 3
	if s.lease != nil && s.lease.Fleet.RunsPods() {
		atOnce = min(3*runtime.NumCPU(), 12)
	} else if s.lease != nil {
		atOnce = min(6*runtime.NumCPU(), 24)
	}
	group.SetLimit(atOnce)
	for _, alone := range []bool{false, true} {
		for _, r := range runs {
			if r.check == nil || r.Alone != alone || ctx.Err() != nil {
				continue
			}
			group.Go(func() error {
				err := s.runBehaviour(ctx, r)
				mu.Lock()
				defer mu.Unlock()
				failures = errors.Join(failures, err)
				fmt.Fprintf(s.Fleet.Progress, "%-12s  %s (%.0fs)\n", r.result.Result, r.Name, r.result.Seconds)
				return nil
			})
			if alone {
				_ = group.Wait() // None returns an error.
			}
		}
		_ = group.Wait()
	}
	return failures
}

// runBehaviour fills in the result. Its error is that of the cleanup.
func (s *session) runBehaviour(ctx context.Context, r *behaviourRun) error {
	began := time.Now()
	guardCtx, stopGuard := context.WithCancel(ctx)
	var guard sync.WaitGroup
	if r.guard != nil {
		guard.Go(func() { r.trial.Abort(r.guard(guardCtx)) })
	}
	verdict, reason := r.check.run(ctx, func(string, ...any) {})
	stopGuard()
	guard.Wait()
	if r.check.own && s.lease.Fleet.Err() != nil {
		verdict, reason = scenario.Inconclusive, s.lease.Fleet.Err().Error()
	} else if verdict == scenario.Inconclusive && ctx.Err() != nil {
		reason = "the run was interrupted"
	}
	r.result.Seconds, r.result.Reason = secondsSince(began), reason
	switch verdict {
	case scenario.NotAffected:
		r.result.Result, r.result.Reason = profilereport.Passed, ""
	case scenario.Affected:
		r.result.Result = profilereport.Failed
	}
	if verdict != scenario.NotAffected {
		for _, event := range r.trial.Timeline() {
			r.result.Timeline = append(r.result.Timeline, profilereport.Event(event))
		}
	}
	return s.cleanUp(ctx, r.check)
}
