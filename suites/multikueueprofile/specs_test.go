package multikueueprofile_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/results"
	"github.com/spokeproof/spokeproof/internal/upstream"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

// profile gives the specs their fleet, and their row in the summary.
var profile = spec.For(catalog.Bug{
	ID: "multikueue-profile", Title: "MultiKueue keeps its promises", Area: "kueue",
	Upstream: true, ShownBy: "Kueue and Kubernetes", Needs: catalog.Needs{ShortTimeouts: true},
})

// sampled are the behaviours that use a part of a lane which neither a core one nor a bug's does.
var sampled = []string{"RunAdmittedWhileCutFinishes", "JobAdmittedWhileCutStarts", "OutOfSyncRetried", "ExternalNominationObeyed", "SpokeEvictionRequeues"}

func TestMain(m *testing.M) {
	fleet.Supervise()
	m.Run()
}

func TestProfile(t *testing.T) { spec.Run(t) }

// Each spec expects its promise to be kept. Those that only we make have the dispatch guard's help, unless FIXES=off.
var _ = Describe("MultiKueue:", profile, Label("profile:"+multikueueprofile.Name), func() {
	for _, b := range multikueueprofile.All() {
		guarded := b.Source == "" && b.Needs&lane.Restarts == 0
		decorators := []any{Label("behaviour:"+b.Name, "level:"+string(b.Level), "topic:"+string(b.Topic)), spec.Control}
		if guarded {
			decorators[1] = spec.Fix
		}
		if slices.Contains(sampled, b.Name) {
			decorators = append(decorators, Label(results.LabelSample))
		}
		dispatcher := cmp.Or(b.Dispatcher, upstream.AllAtOnce)
		if b.Alone || dispatcher != upstream.AllAtOnce {
			decorators = append(decorators, Serial)
		}
		It(b.Name+": "+b.Promise, append(decorators, func(ctx SpecContext) {
			s := spec.NewScope(ctx)
			if dispatcher != upstream.AllAtOnce {
				previous, err := lane.UseDispatcher(ctx, s.Fleet, dispatcher)
				Expect(err).To(Succeed())
				DeferCleanup(func(ctx context.Context) { Expect(lane.UseDispatcher(ctx, s.Fleet, previous)).To(Equal(dispatcher)) })
			}
			env := s.Env(ctx, scenario.Requirements{Spokes: true}, scenario.NotAffected)
			planned, err := b.Plan(ctx, env)
			if missing, ok := errors.AsType[lane.Missing](err); ok {
				Skip(string(missing))
			}
			Expect(err).To(Succeed())
			if trial, _ := planned.(*lane.Trial); guarded && spec.FixesOn() {
				s.Go("the dispatch guard", trial.AddGuard(nil))
			}
			spec.ExpectNotAffected(ctx, planned)
		})...)
	}
})
