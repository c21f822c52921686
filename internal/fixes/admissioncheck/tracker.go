package admissioncheck

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
)

// trackSpokes follows spokes as they join, leave, fail and change credentials, until ctx ends. It returns when the work
// on all of them has stopped. Every spoke has goroutines of its own, so that one that hangs delays no other.
func (c *Controller) trackSpokes(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	follow := func(reqCtx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if len(c.Spokes) > 0 && !slices.Contains(c.Spokes, req.Name) {
			return reconcile.Result{}, nil
		}
		err := c.Hub.Cache.Get(reqCtx, req.NamespacedName, &kueue.MultiKueueCluster{})
		if client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		switch l := c.links[req.Name]; {
		case l == nil && err == nil:
			linkCtx, stop := context.WithCancel(logr.NewContext(ctx, logr.FromContextOrDiscard(ctx).WithValues("spoke", req.Name)))
			l = &link{Controller: c, name: req.Name, stop: stop, wake: make(chan struct{}, 1)}
			c.links[req.Name] = l
			running.Go(func() { l.run(linkCtx); c.forget(req.Name) })
		case l == nil:
		case apierrors.IsNotFound(err):
			l.leaving = true
			l.stop()
		case l.leaving:
			// The spoke is back before its old link has wound down.
			return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
		default:
			// Kueue updates a cluster's status when its credentials or its health change.
			select {
			case l.wake <- struct{}{}:
			default:
			}
		}
		return reconcile.Result{}, nil
	}
	return apiclient.Control(ctx, "pipelinedeps-spokes", 1, follow, c.Hub.Changes(&kueue.MultiKueueCluster{}, nil))
}

// spokeReader returns a client for a spoke, or nil if there is no connection.
// known is false until the first attempt to connect has ended.
func (c *Controller) spokeReader(name string) (spoke client.Reader, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.links[name]
	if l == nil {
		return nil, false
	}
	return l.reader, l.tried
}

func (c *Controller) forget(name string) {
	c.verdicts.remove(name)
	c.metrics.forget(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.links, name)
}
