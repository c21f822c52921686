package lane

import (
	"context"

	"github.com/spokeproof/spokeproof/framework/scenario"
)

// Test is a scenario on a lane.
type Test struct {
	Options
	// Prerequisite returns a [Missing] for what the Options cannot say. It may be nil.
	Prerequisite func(ctx context.Context, l *Lane) error
	// Prepare changes the lane's objects and declares more, before any is created. It may be nil.
	Prepare func(l *Lane)
	// Steps run on the open lane.
	Steps func(ctx context.Context, l *Lane)
}

// Trial is one run of a Test.
type Trial struct {
	*Lane
	steps func(context.Context, *Lane)
}

// Steps implements [scenario.Trial].
func (t *Trial) Steps(ctx context.Context) error {
	if t.Abort(t.Open(ctx)); !t.Ended() {
		t.steps(ctx, t.Lane)
	}
	return t.Err()
}

// Plan is that of a [scenario.Scenario]. Its trial is a *[Trial].
func (t Test) Plan(ctx context.Context, env *scenario.Env) (scenario.Trial, error) {
	l, err := Plan(ctx, env, t.Options)
	if err == nil && t.Prerequisite != nil {
		err = t.Prerequisite(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	if t.Prepare != nil {
		t.Prepare(l)
	}
	return &Trial{Lane: l, steps: t.Steps}, nil
}

// Scenario returns the test under a name.
func (t Test) Scenario(name string) scenario.Scenario {
	return scenario.Scenario{Name: name, Requires: scenario.Requirements{OwnQueues: true}, Plan: t.Plan}
}
