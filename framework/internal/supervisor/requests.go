package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/spokeproof/spokeproof/framework/internal/provider"
)

// Action is something that only the supervisor can do to a cluster.
type Action string

// The actions.
const (
	CutLink          Action = "cut-link"
	RestoreLink      Action = "restore-link"
	RestartAPIServer Action = "restart-api-server"
)

// A request is an empty file whose name holds all of it. The reply is a file that holds the error, if any.
const requestPrefix, replyPrefix = "request,", "reply,"

// Ask has the supervisor act on a cluster, and waits until it has.
func (d Dir) Ask(ctx context.Context, action Action, cluster string) error {
	name := strings.Join([]string{rand.String(8), string(action), url.QueryEscape(cluster)}, ",")
	if err := os.WriteFile(d.path(requestPrefix+name), nil, 0o600); err != nil {
		return err
	}
	defer os.Remove(d.path(replyPrefix + name))
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		reply, err := os.ReadFile(d.path(replyPrefix + name))
		if len(reply) > 0 {
			return false, errors.New(string(reply))
		}
		return err == nil, d.Err()
	})
	if err != nil {
		return fmt.Errorf("%s of %s: %w", action, cluster, err)
	}
	return nil
}

// serveRequests serves one at a time until life ends.
func (s *supervisor) serveRequests(life context.Context, clusters []provider.Cluster) {
	wait.UntilWithContext(life, func(ctx context.Context) {
		entries, _ := os.ReadDir(string(s.dir)) // A folder that has gone ends the fleet.
		for _, entry := range entries {
			name, found := strings.CutPrefix(entry.Name(), requestPrefix)
			words := strings.Split(name, ",")
			if !found || len(words) != 3 || os.Remove(s.dir.path(entry.Name())) != nil {
				continue
			}
			var reply []byte
			if err := act(ctx, Action(words[1]), words[2], clusters); err != nil {
				reply = []byte(err.Error())
			}
			if err := writeWhole(s.dir.path(replyPrefix+name), reply); err != nil {
				s.fail(err)
			}
		}
	}, 4*pollInterval)
}

func act(ctx context.Context, action Action, name string, clusters []provider.Cluster) error {
	index := slices.IndexFunc(clusters, func(c provider.Cluster) bool { return c.GetKubectlContext() == name })
	switch {
	case index < 0:
		return errors.New("the fleet has no such cluster")
	case action == RestartAPIServer:
		return clusters[index].RestartAPIServer(ctx)
	case action != CutLink && action != RestoreLink:
		return errors.New("the fleet was started by an older spokeproof, which cannot do that")
	case index == 0:
		return errors.New("only a spoke has a link to the hub")
	}
	return clusters[index].SetLink(ctx, clusters[0], action == RestoreLink)
}
