package conform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/multikueue"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// check is a bug's scenario and controls, planned in one workspace.
type check struct {
	*workspace
	// own is true if the workspace is on our own fleet.
	own bool

	namespaces []client.Object
	// queue is nil unless the scenario requires one.
	queue    *multikueue.Queue
	controls []scenario.Trial
	// apart are the controls of a scenario with its own queues, each in a workspace of its own.
	apart []*check
	trial scenario.Trial
}

// plan only reads. Its error is the reason for which the bug cannot be judged.
func (s *session) plan(ctx context.Context, bug catalog.Bug) (*check, error) {
	sc, found := scenario.For(bug)
	if !found {
		return nil, errors.New("nothing to judge: the bug has no scenario")
	}
	env, err := s.env(bug, sc.Requires)
	if err != nil {
		return nil, err
	}
	if !sc.Requires.OwnQueues {
		return s.planIn(ctx, env, sc)
	}
	var apart []*check
	for _, control := range sc.Controls {
		own := *env
		c, err := s.planIn(ctx, &own, control)
		if err != nil {
			return nil, err
		}
		apart = append(apart, c)
	}
	sc.Controls = nil
	c, err := s.planIn(ctx, env, sc)
	if err == nil {
		c.apart = apart
	}
	return c, err
}

func (s *session) planIn(ctx context.Context, env *scenario.Env, sc scenario.Scenario) (_ *check, err error) {
	c := &check{workspace: newWorkspace(env, s.NamespaceLabels), own: env.Fleet != nil}
	for _, cluster := range env.Clusters() {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: env.Name}}
		env.Add(cluster, namespace)
		c.namespaces = append(c.namespaces, namespace)
	}
	if sc.Requires.Queue {
		if c.queue, err = multikueue.AddQueue(ctx, env, env.Name, env.Clusters()...); err != nil {
			return nil, err
		}
	}
	for _, control := range sc.Controls {
		trial, err := control.Plan(ctx, env)
		if err != nil {
			return nil, err
		}
		c.controls = append(c.controls, trial)
	}
	if c.trial, err = sc.Plan(ctx, env); err != nil {
		return nil, err
	}
	return c, c.served()
}

func (s *session) usersEnv() *scenario.Env {
	return &scenario.Env{
		Hub: s.Hub, Spokes: s.Spokes, Queue: s.Queue, RelayAddress: s.RelayAddress, Image: s.Image, Timeout: s.Timeout, GracePeriod: s.GracePeriod,
	}
}

func (s *session) ownEnv() *scenario.Env {
	f := s.lease.Fleet
	return &scenario.Env{Fleet: f, Hub: f.Hub, Spokes: f.Spokes, Image: fleet.ShellImage, Timeout: s.Timeout, GracePeriod: s.GracePeriod}
}

// env chooses the clusters for a bug.
func (s *session) env(bug catalog.Bug, requires scenario.Requirements) (*scenario.Env, error) {
	env := s.usersEnv()
	switch own := s.onOwnFleet(bug); {
	case own && s.lease == nil:
		return nil, suite.ErrNoIntegration
	case own:
		env = s.ownEnv()
	case requires.DestroyCommand:
		return nil, errors.New("nothing to judge: give --destroy-command")
	case requires.Needs().Spokes && len(s.Spokes) == 0:
		return nil, errors.New("nothing to judge: give --hub, --spoke and --queue, or name this bug and give no --hub to judge upstream's releases")
	case requires.OwnQueues && !s.AllowDisruptive && !s.named(bug):
		return nil, errors.New("not tried: name this bug, or give --allow-disruptive")
	case s.Hub == nil:
		return nil, fmt.Errorf("nothing to judge: give a --hub that runs your %s", bug.ShownBy)
	}
	if requires.DestroyCommand {
		env.DestroyCommand = s.destroyHostedCluster
	}
	if !requires.Needs().Spokes {
		env.Spokes = nil
	}
	return env, nil
}

// run gives the scenario's verdict, if all controls hold.
func (c *check) run(ctx context.Context, logf func(format string, args ...any)) (scenario.Verdict, string) {
	for _, control := range c.apart {
		verdict, reason := control.run(ctx, func(string, ...any) {})
		if verdict != scenario.NotAffected {
			return scenario.Inconclusive, "a control failed: " + reason
		}
		logf("control held: %s", reason)
	}
	err := c.env.Create(ctx, c.namespaces...)
	if err == nil && c.queue != nil {
		err = c.queue.Create(ctx)
	}
	if err != nil {
		return scenario.Inconclusive, err.Error()
	}
	for _, control := range c.controls {
		verdict, reason := scenario.Run(ctx, control)
		if verdict != scenario.NotAffected {
			return scenario.Inconclusive, "a control failed: " + reason
		}
		logf("control held: %s", reason)
	}
	// A control's reason is all that the report needs of it, so only now is the Env's log kept.
	c.env.Logf = logf
	return scenario.Run(ctx, c.trial)
}

// cleanUp leaves the objects to a fleet of ours that is about to go, as deleting namespaces is slow.
func (s *session) cleanUp(ctx context.Context, c *check) (failures error) {
	for _, part := range append(slices.Clone(c.apart), c) {
		if part.own && !s.lease.Kept {
			part.attempted = nil
		}
		failures = errors.Join(failures, part.clear(ctx))
	}
	return failures
}
