package kind

import (
	"context"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/spokeproof/spokeproof/framework/internal/kube"
	"github.com/spokeproof/spokeproof/framework/internal/provider"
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
	container, err := c.engine.Run(ctx, "exec", c.node(), "crictl", "ps", "--quiet", "--name", "^"+apiServer+"$")
	if err != nil {
		return err
	}
	c.killed.Store(container, true)
	if _, err := c.engine.Run(ctx, "exec", c.node(), "crictl", "stop", "--timeout=0", container); err != nil {
		return err
	}
	return kube.WaitReady(ctx, c.Config)
}

const apiServer = "kube-apiserver"

// wasKilled reports whether a container's end was asked for.
func (c *cluster) wasKilled(ended *corev1.ContainerStateTerminated) bool {
	_, id, _ := strings.Cut(ended.ContainerID, "://")
	_, killed := c.killed.Load(id)
	return killed
}
