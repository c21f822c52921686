package conform

import (
	"context"
	"errors"
	"fmt"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/outcome"
)

// cancelNotPropagated cancels a run whose pod waits for a ConfigMap, and creates that after the grace period.
func cancelNotPropagated(c *queueCheck) judge {
	const gate = "gate"
	task := c.greeting()
	task.Volumes = []corev1.Volume{{Name: gate, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: gate}},
	}}}
	task.Steps[0].VolumeMounts = []corev1.VolumeMount{{Name: gate, MountPath: "/gate"}}
	oneCluster, run := c.planRun(c.spokes[0], "one-cluster", embed(task)), c.planRun(c.hub, "cancelled", embed(task))
	var gates []*placed
	for _, spoke := range c.spokes {
		gates = append(gates, c.plan(spoke, &corev1.ConfigMap{ObjectMeta: c.meta(gate)}))
	}
	const cancelled = string(tektonv1.PipelineRunReasonCancelled)

	return func(ctx context.Context, t *trial) (Verdict, string, error) {
		result, err := c.cancel(ctx, t, oneCluster, t.timeout)
		if err != nil || result.Reason != cancelled {
			return "", "", failedControl(errors.Join(fmt.Errorf("a run that was cancelled on its own cluster shows %s", result.Detail()), err))
		}
		t.saw("control held: a run that was cancelled on its own cluster ended with %s", result)

		if result, err = c.cancel(ctx, t, run, c.grace); err == nil && result.Reason == outcome.Stuck {
			if err = c.create(ctx, gates...); err == nil {
				result, err = c.watch(run).AwaitEnd(ctx, t.timeout)
			}
		}
		if err != nil {
			return "", "", err
		}
		t.saw("scenario: a run that was cancelled on the hub while it ran ended with %s", result.Detail())
		switch {
		case result.Succeeded:
			return Affected, fmt.Sprintf("a run that was cancelled on the hub went on %s later, and succeeded on %s", c.grace, result.Cluster), nil
		case result.Reason == cancelled:
			return NotAffected, "a run that was cancelled on the hub ended with " + result.String(), nil
		}
		return "", "", fmt.Errorf("the run failed for another cause than this bug: %s", result.Detail())
	}
}

// cancel creates a run, cancels it once its pod is waiting, and returns where it stands when it ends or patience does.
func (c *queueCheck) cancel(ctx context.Context, t *trial, run *placed, patience time.Duration) (outcome.Outcome, error) {
	waiting, err := c.submit(ctx, t.timeout, run)
	if err == nil && waiting.Reason != outcome.Stuck {
		err = fmt.Errorf("a run that was to wait ended with %s", waiting.Detail())
	}
	if err == nil {
		err = run.cluster.Client.Patch(ctx, run.Object, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"status":"Cancelled"}}`)), fieldOwner)
	}
	if err != nil {
		return waiting, err
	}
	if ended, err := c.watch(run).AwaitEnd(ctx, patience); err == nil {
		return ended, nil
	}
	return waiting, context.Cause(ctx)
}
