package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

// nowhereTimeout is short because an implementation may rightly hold such a run back for ever.
const nowhereTimeout = 15 * time.Second

// pipelineCheck sends a run of a Pipeline and a Task that are only on the hub.
type pipelineCheck struct {
	*workspace
	hub    *fleet.Cluster
	spokes []*fleet.Cluster
	image  string

	namespaces, queues []*placed
	// Each of these ends with its run.
	embedded, oneCluster, ticket, nowhere []*placed
}

func pipelineNotOnSpoke(ctx context.Context, s *session) (*scenario, error) {
	c := &pipelineCheck{workspace: s.newWorkspace(), hub: s.Hub, spokes: s.Spokes, image: s.Image}
	own := s.onOwnFleet(catalog.PipelineNotOnSpoke())
	if own {
		c.hub, c.spokes, c.image = s.lease.Fleet.Hub, s.lease.Fleet.Spokes, fleet.ShellImage
	} else if s.Queue == "" {
		return nil, errors.New("nothing to judge: give --hub, --spoke and --queue, or name this bug and give no --hub to judge upstream's releases")
	}
	c.planObjects()
	if err := c.served(); err != nil {
		return nil, err
	}
	if own {
		return &scenario{workspace: c.workspace, own: true, run: func(ctx context.Context, t *trial) (Verdict, string, error) {
			team, err := tenant.Create(ctx, s.lease.Fleet, tenant.Options{Name: c.name + "-queue"})
			c.purges = append(c.purges, team.Delete)
			if err = cmp.Or(err, c.useQueue(ctx, team.Name)); err != nil {
				return "", "", err
			}
			return c.run(ctx, t)
		}}, nil
	}
	if err := c.useQueue(ctx, s.Queue); err != nil {
		return nil, err
	}
	return &scenario{workspace: c.workspace, run: c.run}, nil
}

func (c *pipelineCheck) planObjects() {
	for _, cluster := range append([]*fleet.Cluster{c.hub}, c.spokes...) {
		c.namespaces = append(c.namespaces, c.planNamespace(cluster, c.name))
		c.queues = append(c.queues, c.plan(cluster, &kueue.LocalQueue{ObjectMeta: c.meta(c.name)}))
	}
	steps := tektonv1.TaskSpec{Steps: []tektonv1.Step{{Name: "greet", Image: c.image, Script: "echo hello"}}}
	c.embedded = []*placed{c.planRun(c.hub, "embedded", tektonv1.PipelineRunSpec{
		PipelineSpec: &tektonv1.PipelineSpec{Tasks: []tektonv1.PipelineTask{{Name: "greet", TaskSpec: &tektonv1.EmbeddedTask{TaskSpec: steps}}}},
	})}
	byReference := func(cluster *fleet.Cluster, name string) []*placed {
		tasks := []tektonv1.PipelineTask{{Name: "greet", TaskRef: &tektonv1.TaskRef{Name: name}}}
		return []*placed{
			c.plan(cluster, &tektonv1.Task{ObjectMeta: c.meta(name), Spec: *steps.DeepCopy()}),
			c.plan(cluster, &tektonv1.Pipeline{ObjectMeta: c.meta(name), Spec: tektonv1.PipelineSpec{Tasks: tasks}}),
			c.planRun(cluster, name, tektonv1.PipelineRunSpec{PipelineRef: &tektonv1.PipelineRef{Name: name}}),
		}
	}
	c.oneCluster, c.ticket = byReference(c.spokes[0], "one-cluster"), byReference(c.hub, "on-the-hub")
	c.nowhere = []*placed{c.planRun(c.hub, "nowhere", tektonv1.PipelineRunSpec{PipelineRef: &tektonv1.PipelineRef{Name: "nowhere"}})}
}

// planRun sets what tekton-kueue's webhook would, since the user may have limited that to other namespaces.
func (c *pipelineCheck) planRun(cluster *fleet.Cluster, name string, spec tektonv1.PipelineRunSpec) *placed {
	run := &tektonv1.PipelineRun{ObjectMeta: c.meta(name), Spec: spec}
	run.Labels, run.Spec.Status = map[string]string{kueueconstants.QueueLabel: c.name}, tektonv1.PipelineRunSpecStatusPending
	if cluster == c.hub {
		run.Spec.ManagedBy = new(kueue.MultiKueueControllerName)
	}
	return c.plan(cluster, run)
}

// useQueue points each planned LocalQueue at the ClusterQueue that the user's --queue means on its cluster.
func (c *pipelineCheck) useQueue(ctx context.Context, queue string) error {
	for _, planned := range c.queues {
		model := &kueue.LocalQueue{Spec: kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(queue)}}
		var err error
		if namespace, name, local := strings.Cut(queue, "/"); local {
			err = planned.cluster.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, model)
		} else {
			err = planned.cluster.Client.Get(ctx, client.ObjectKey{Name: queue}, &kueue.ClusterQueue{})
		}
		if err != nil {
			return fmt.Errorf("reading the queue on %s: %w", planned.cluster.Name, err)
		}
		planned.Object.(*kueue.LocalQueue).Spec.ClusterQueue = model.Spec.ClusterQueue
	}
	return nil
}

func (c *pipelineCheck) run(ctx context.Context, t *trial) (Verdict, string, error) {
	if err := c.create(ctx, slices.Concat(c.namespaces, c.queues)...); err != nil {
		return "", "", err
	}
	for _, queue := range c.queues {
		if err := tenant.WaitQueue(ctx, queue.cluster, client.ObjectKeyFromObject(queue), t.timeout); err != nil {
			return "", "", err
		}
	}
	if err := c.controls(ctx, t); err != nil {
		return "", "", failedControl(err)
	}

	result, err := c.submit(ctx, c.ticket, t.timeout)
	if err != nil {
		return "", "", err
	}
	t.saw("scenario: a run of a Pipeline and a Task that are only on the hub ended with %s", result.Detail())
	switch {
	case result.Cluster == "" || result.Cluster == c.hub.Name:
		return "", "", fmt.Errorf("no spoke took the run, which ended with %s", result.Detail())
	case result.Reason == tektonv1.PipelineRunReasonCouldntGetPipeline.String() || result.Reason == tektonv1.PipelineRunReasonCouldntGetTask.String():
		return Affected, "a run that works on one cluster fails through the hub, with " + result.String(), nil
	case !result.Succeeded:
		return "", "", fmt.Errorf("the run failed for another cause than this bug: %s", result.Detail())
	}

	// Only a success needs this control. It comes last, as a run that is held back may keep its quota.
	if result, _ := c.submit(ctx, c.nowhere, min(t.timeout, nowhereTimeout)); result.Succeeded || result.Reason == "" || ctx.Err() != nil {
		return "", "", failedControl(errors.New("a run of a Pipeline that exists nowhere succeeded, or could not be followed"))
	}
	t.saw("control held: a run of a Pipeline that exists nowhere did not succeed")
	return NotAffected, "a run of a Pipeline and a Task that are only on the hub succeeded on " + result.Cluster, nil
}

func (c *pipelineCheck) controls(ctx context.Context, t *trial) error {
	for _, control := range []struct {
		what    string
		objects []*placed
	}{
		{"a run that embeds its pipeline, sent through the hub,", c.embedded},
		{"the scenario's run, with its Pipeline and Task on the same cluster,", c.oneCluster},
	} {
		result, err := c.submit(ctx, control.objects, t.timeout)
		if err != nil {
			return fmt.Errorf("%s did not finish: %w", control.what, err)
		}
		if !result.Succeeded || result.Cluster == c.hub.Name {
			return fmt.Errorf("%s should succeed on a spoke, and ended with %s", control.what, result.Detail())
		}
		t.saw("control held: %s succeeded on %s", control.what, result.Cluster)
	}
	return nil
}

func (c *pipelineCheck) submit(ctx context.Context, objects []*placed, timeout time.Duration) (outcome.Outcome, error) {
	if err := c.create(ctx, objects...); err != nil {
		return outcome.Outcome{}, err
	}
	run := objects[len(objects)-1]
	return outcome.Watch{Spokes: c.spokes, Origin: run.cluster, Run: client.ObjectKeyFromObject(run)}.Await(ctx, timeout)
}
