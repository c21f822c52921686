package kind

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/fleet/install"
	"github.com/spokeproof/spokeproof/internal/fleet/provider"
	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/poll"
)

// SetLink changes the firewall inside the spoke's node, and nothing on the host.
func (c *cluster) SetLink(ctx context.Context, hub provider.Cluster, up bool) error {
	from, err := url.Parse(hub.PeerConfig().Host)
	if err != nil || up != c.linkCut {
		return err
	}
	change := "--insert"
	if up {
		change = "--delete"
	}
	if _, err := c.engine.Run(ctx, "exec", c.node(), "iptables", "--wait", change, "INPUT",
		"--source", from.Hostname(), "--protocol", "tcp", "--dport", "6443", "--jump", "REJECT", "--reject-with", "tcp-reset"); err != nil {
		return err
	}
	c.linkCut = !up
	return nil
}

// RestartAPIServer leaves the starting to the kubelet.
func (c *cluster) RestartAPIServer(ctx context.Context) error {
	ctr := func(args ...string) ([]string, error) {
		output, err := c.engine.Run(ctx, append([]string{"exec", c.node(), "ctr", "--namespace=k8s.io"}, args...)...)
		return strings.Fields(output), err
	}
	// The containers include those that have ended, which have no task.
	containers, containersErr := ctr("containers", "list", "--quiet", `labels."io.kubernetes.container.name"==kube-apiserver`)
	tasks, tasksErr := ctr("tasks", "list", "--quiet")
	if err := errors.Join(containersErr, tasksErr); err != nil {
		return err
	}
	running := slices.IndexFunc(containers, func(id string) bool { return slices.Contains(tasks, id) })
	if running < 0 {
		return errors.New("no API server is running")
	}
	c.killed.Store(containers[running], true)
	if _, err := ctr("tasks", "kill", "--signal=KILL", containers[running]); err != nil {
		return err
	}
	return kube.WaitReady(ctx, c.Config)
}

// RestartKueue deletes Kueue's pod, so that the next one has what the ConfigMap says by now.
func (c *cluster) RestartKueue(ctx context.Context) error {
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, client.InNamespace(install.KueueNamespace)); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			_, id, _ := strings.Cut(container.ContainerID, "://")
			c.killed.Store(id, true)
		}
		if err := c.Client.Delete(ctx, &pod, client.GracePeriodSeconds(1)); err != nil {
			return err
		}
		if err := poll.Until(ctx, "the end of "+pod.Name, func(ctx context.Context) error {
			return client.IgnoreNotFound(cmp.Or(c.Client.Get(ctx, client.ObjectKeyFromObject(&pod), &pod), errors.New("it still exists")))
		}); err != nil {
			return err
		}
	}
	return install.WaitForKueue(ctx, c.Client)
}

// wasKilled reports whether a container's end was asked for.
func (c *cluster) wasKilled(ended *corev1.ContainerStateTerminated) bool {
	_, id, _ := strings.Cut(ended.ContainerID, "://")
	_, killed := c.killed.Load(id)
	return killed
}
