package provisionstatus

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

const (
	lookupTimeout = 30 * time.Second
	firstRetry    = 50 * time.Millisecond
	slowestRetry  = 30 * time.Second
)

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// EnqueueDeployment returns the handler of ClusterInstance events for a controller that reconciles ClusterDeployments.
//
// It enqueues a ClusterDeployment in the instance's namespace that is labelled for it, whether
// status.clusterDeploymentRef is right, empty or stale. Among several it takes the one that the reference names, else
// the one named spec.clusterName, else the oldest. A lookup that fails is retried, with back-off, until the controller stops.
//
// Pass the manager's client as reader and, as deployments, an empty list of the type that the controller watches.
// The lookup then shares that watch's cache, so of two objects created together the later always finds the earlier.
func EnqueueDeployment(reader client.Reader, deployments client.ObjectList) handler.EventHandler {
	m := &mapping{reader: reader, deployments: deployments, retries: map[types.NamespacedName]*time.Timer{}}
	return handler.Funcs{
		CreateFunc:  func(ctx context.Context, e event.CreateEvent, q requestQueue) { m.handle(ctx, e.Object, q) },
		UpdateFunc:  func(ctx context.Context, e event.UpdateEvent, q requestQueue) { m.handle(ctx, e.ObjectNew, q) },
		GenericFunc: func(ctx context.Context, e event.GenericEvent, q requestQueue) { m.handle(ctx, e.Object, q) },
		DeleteFunc:  func(_ context.Context, e event.DeleteEvent, _ requestQueue) { m.cancelRetry(e.Object) },
	}
}

type mapping struct {
	reader      client.Reader
	deployments client.ObjectList

	mu      sync.Mutex
	retries map[types.NamespacedName]*time.Timer // at most one for each instance, however many events fail
}

func (m *mapping) handle(ctx context.Context, obj client.Object, queue requestQueue) {
	m.cancelRetry(obj)
	instance, err := convert[siteconfig.ClusterInstance](obj)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot map a ClusterInstance to its ClusterDeployment")
		return
	}
	m.enqueue(ctx, instance, queue, firstRetry)
}

func (m *mapping) enqueue(ctx context.Context, instance *siteconfig.ClusterInstance, queue requestQueue, retryAfter time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	list := m.deployments.DeepCopyObject().(client.ObjectList)
	switch deployment, err := findDeployment(ctx, m.reader, list, instance); {
	case err != nil:
		log.FromContext(ctx).Error(err, "Cannot map a ClusterInstance to its ClusterDeployment", "retryAfter", retryAfter)
		// An event's context ends when its handler returns. The queue lasts as long as the controller.
		m.retry(context.WithoutCancel(ctx), instance, queue, retryAfter)
	case deployment != nil:
		queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(deployment)})
	}
}

// retry uses a timer because a handler that waited would hold up the events of every other instance.
func (m *mapping) retry(ctx context.Context, instance *siteconfig.ClusterInstance, queue requestQueue, after time.Duration) {
	key := client.ObjectKeyFromObject(instance)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.retries[key] != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		m.mu.Lock()
		if m.retries[key] == timer {
			delete(m.retries, key)
		}
		m.mu.Unlock()
		if !queue.ShuttingDown() {
			m.enqueue(ctx, instance, queue, min(2*after, slowestRetry))
		}
	})
	m.retries[key] = timer
}

func (m *mapping) cancelRetry(instance client.Object) {
	key := client.ObjectKeyFromObject(instance)
	m.mu.Lock()
	defer m.mu.Unlock()
	if timer := m.retries[key]; timer != nil {
		timer.Stop()
		delete(m.retries, key)
	}
}
