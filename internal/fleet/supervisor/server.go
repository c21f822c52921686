package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/spokeproof/spokeproof/internal/fleet/provider"
)

// socketName is where the supervisor serves HTTP. Only the owner of the fleet's folder can reach it.
const socketName = "supervisor.sock"

// Action is something that only the supervisor can do to a cluster.
type Action string

// The actions.
const (
	CutLink          Action = "cut-link"
	RestoreLink      Action = "restore-link"
	RestartAPIServer Action = "restart-api-server"
	RestartKueue     Action = "restart-kueue"
)

// newHandler returns the supervisor's API. Actions run one at a time, and under ctx,
// so that a client which goes away leaves none half done.
func newHandler(ctx context.Context, clusters []provider.Cluster, progress <-chan string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /progress", func(w http.ResponseWriter, _ *http.Request) {
		response := http.NewResponseController(w)
		_ = response.Flush() // A client that has gone needs no more.
		for line := range progress {
			fmt.Fprintln(w, line)
			_ = response.Flush()
		}
	})
	var acting sync.Mutex
	mux.HandleFunc("POST /actions/{action}", func(w http.ResponseWriter, r *http.Request) {
		acting.Lock()
		defer acting.Unlock()
		if err := act(ctx, Action(r.PathValue("action")), r.FormValue("cluster"), clusters); err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		}
	})
	return mux
}

func act(ctx context.Context, action Action, name string, clusters []provider.Cluster) error {
	index := slices.IndexFunc(clusters, func(c provider.Cluster) bool { return c.GetName() == name })
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case index < 0:
		return errors.New("the fleet has no such cluster")
	case action == RestartAPIServer:
		return clusters[index].RestartAPIServer(ctx)
	case action == RestartKueue:
		return clusters[index].RestartKueue(ctx)
	case action != CutLink && action != RestoreLink:
		return errors.New("the fleet was started by an older spokeproof, which cannot do that")
	case index == 0:
		return errors.New("only a spoke has a link to the hub")
	}
	return clusters[index].SetLink(ctx, clusters[0], action == RestoreLink)
}
