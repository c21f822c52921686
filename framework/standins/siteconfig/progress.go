package siteconfig

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// progress follows a controller's events and queue, without changing what it reconciles.
type progress struct {
	mu       sync.Mutex
	queue    requestQueue
	handled  map[types.UID]string // the last resourceVersion of each object whose event handler has returned
	barriers map[reconcile.Request]chan struct{}
}

func newProgress() *progress {
	return &progress{handled: map[types.UID]string{}, barriers: map[reconcile.Request]chan struct{}{}}
}

func (p *progress) track(inner handler.EventHandler) handler.EventHandler {
	record := func(obj client.Object, queue requestQueue) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.queue, p.handled[obj.GetUID()] = queue, obj.GetResourceVersion()
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, queue requestQueue) {
			inner.Create(ctx, e, queue)
			record(e.Object, queue)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, queue requestQueue) {
			inner.Update(ctx, e, queue)
			record(e.ObjectNew, queue)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, queue requestQueue) {
			inner.Delete(ctx, e, queue)
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.handled, e.Object.GetUID())
		},
	}
}

// intercept answers the requests that drain queues as barriers, and passes the others on.
func (p *progress) intercept(inner reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		p.mu.Lock()
		reached, isBarrier := p.barriers[req]
		delete(p.barriers, req)
		p.mu.Unlock()
		if !isBarrier {
			return inner.Reconcile(ctx, req)
		}
		close(reached)
		return reconcile.Result{}, nil
	})
}

// drain reports whether this version of obj has been handled and, if so, waits for the requests that are queued.
func (p *progress) drain(ctx context.Context, obj client.Object) (bool, error) {
	p.mu.Lock()
	queue, seen := p.queue, p.handled[obj.GetUID()] == obj.GetResourceVersion()
	p.mu.Unlock()
	if !seen {
		return false, nil
	}
	// A request that is added while it is being reconciled rejoins the queue later, behind the first barrier.
	for range 2 {
		barrier, reached := reconcile.Request{NamespacedName: types.NamespacedName{Name: string(uuid.NewUUID())}}, make(chan struct{})
		p.mu.Lock()
		p.barriers[barrier] = reached
		p.mu.Unlock()
		queue.Add(barrier)
		select {
		case <-reached:
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return true, nil
}
