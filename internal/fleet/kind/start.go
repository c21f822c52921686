package kind

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/spokeproof/spokeproof/internal/fleet/install"
	"github.com/spokeproof/spokeproof/internal/poll"
)

func (c *cluster) Start(ctx context.Context, upstream install.Upstream) error {
	go c.watchNode(context.WithoutCancel(ctx))
	for _, archive := range c.Plan.Images {
		if err := c.loadImageArchive(ctx, archive); err != nil {
			return err
		}
	}
	if c.Plan.Needs.Pipelines {
		manifests, err := packed{c.Plan.Programs}.manifests(upstream, c.ClusterSpec)
		if err != nil {
			return err
		}
		if err := manifests.Create(ctx, c.Client); err != nil {
			return err
		}
	}
	if err := poll.Until(ctx, "all Deployments", c.deploymentsAvailable); err != nil {
		return err
	}
	if err := poll.Until(ctx, "the control plane's pods", c.settleControlPlane); err != nil || !c.Plan.Needs.Pipelines {
		return err
	}
	if err := install.WaitForTekton(ctx, c.Client); err != nil {
		return err
	}
	return install.WaitForKueue(ctx, c.Client)
}

func (c *cluster) deploymentsAvailable(ctx context.Context) error {
	var deployments appsv1.DeploymentList
	if err := c.Client.List(ctx, &deployments); err != nil {
		return err
	}
	for _, deployment := range deployments.Items {
		if deployment.Status.AvailableReplicas == 0 {
			// A component that crashes or cannot be pulled would otherwise be waited for until the timeout.
			c.checkPods(ctx, deployment.Namespace)
			return fmt.Errorf("%s/%s is not available", deployment.Namespace, deployment.Name)
		}
	}
	return nil
}
