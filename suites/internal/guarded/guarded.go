// Package guarded declares a bug whose scenario is a behaviour of the MultiKueue profile, and whose fix is the dispatch guard.
package guarded

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

// Declare registers the bug's scenario, and declares its specs. The scenario's verdict must begin with the symptom.
func Declare(id, symptom string) bool {
	bug, findErr := catalog.Find(id)
	behaviours, selectErr := multikueueprofile.Select(id)
	if err := errors.Join(findErr, selectErr); err != nil {
		panic(err)
	}
	behaviour := behaviours[0]
	sc := behaviour.Scenario()
	scenario.Register(bug, sc)

	fixed := func(ctx SpecContext, in *faults.Injector) string {
		want := scenario.NotAffected
		if !spec.FixesOn() {
			want = scenario.Affected
		}
		trial, stopGuard := plan(ctx, sc, want, spec.FixesOn(), in)
		reason := spec.ExpectNotAffected(ctx, trial)
		Expect(in.Finish(ctx)).To(Succeed())
		if in != nil {
			// A sweep makes dozens of lanes in one spec, and each that is open keeps Kueue and the API servers busy.
			stopGuard()
			Expect(trial.Close(ctx)).To(Succeed())
		}
		return reason
	}
	return Describe("The promise "+behaviour.Name, spec.For(bug), func() {
		It("is broken without the fix, and why names the bug", spec.Reproduce, spec.Headline, func(ctx SpecContext) {
			trial, _ := plan(ctx, sc, scenario.Affected, false, nil)
			spec.ExpectAffected(ctx, trial)
			_, reason := trial.Verdict()
			Expect(reason).To(HavePrefix(symptom))
			Eventually(ctx, causes).WithArguments(trial).Should(ContainElement(HaveField("ID", id)))
		})
		It("holds with the dispatch guard", spec.Fix, spec.Headline, func(ctx SpecContext) { fixed(ctx, nil) })
		spec.UnderFaults(fixed)
		spec.WithAndWithoutFix("holds for "+behaviour.Control.Name, func(ctx SpecContext, fix bool) {
			trial, _ := plan(ctx, sc.Controls[0], scenario.NotAffected, fix, nil)
			spec.ExpectNotAffected(ctx, trial)
			if trial.Hub.Workload().Exists() {
				Expect(causes(ctx, trial)).NotTo(ContainElement(HaveField("ID", id)))
			}
		})
	})
}

func plan(ctx context.Context, sc scenario.Scenario, want scenario.Verdict, fix bool, in *faults.Injector) (_ *lane.Trial, stopGuard func()) {
	GinkgoHelper()
	s := spec.NewScope(ctx)
	// The lane itself says what an older fleet lacks.
	planned, err := sc.Plan(ctx, s.Env(ctx, scenario.Requirements{Spokes: true}, want))
	if missing, ok := errors.AsType[lane.Missing](err); ok {
		Skip(string(missing))
	}
	Expect(err).To(Succeed())
	trial, _ := planned.(*lane.Trial)
	if !fix {
		return trial, func() {}
	}
	return trial, s.Go("the dispatch guard", trial.AddGuard(in))
}

// causes asks why about the hub's Workload.
func causes(ctx context.Context, trial *lane.Trial) ([]report.Cause, error) {
	options := diagnose.Options{Hubs: []diagnose.Source{{Name: trial.Hub.Name, Config: trial.Hub.Config}}, GracePeriod: -1}
	for _, spoke := range trial.Spokes {
		options.Spokes = append(options.Spokes, diagnose.Source{Name: spoke.NameOnHub(), Config: spoke.Config})
	}
	explanation, err := diagnose.Why(ctx, report.Object{Kind: "workload", Namespace: trial.Env.Name, Name: trial.Hub.Workload().Name}, options)
	if err != nil {
		return nil, err
	}
	return explanation.Causes, nil
}
