package provisionstatus_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

// mapEvent delivers one event, with a context that ends when the handler returns, as controller-runtime does.
func (s *site) mapEvent(w *wire, instance client.Object) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	s.t.Cleanup(queue.ShutDown)
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(hive.GroupVersion.WithKind("ClusterDeploymentList"))
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	provisionstatus.EnqueueDeployment(s.clientThrough(w), list).Create(ctx, event.CreateEvent{Object: instance}, queue)
	return queue
}

func (s *site) mapped(instance client.Object) (names []string) {
	for queue := s.mapEvent(&wire{}, instance); queue.Len() > 0; {
		req, _ := queue.Get()
		s.Expect(req.Namespace).To(Equal(s.namespace))
		names = append(names, req.Name)
	}
	return names
}

func TestMappingPicksOneLabelledDeployment(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site")
	s.labelledDeployment("site", s.namespace+"_other")
	s.labelledDeployment("malformed", "site")
	s.labelledDeployment("foreign", "default_site")
	s.Expect(s.mapped(instance)).To(BeEmpty())

	s.deployment("first")
	second := s.deployment("second")
	s.Expect(s.mapped(instance)).To(HaveExactElements("first"), "the oldest")

	s.deployment("cluster")
	s.Expect(s.mapped(instance)).To(HaveExactElements("cluster"), "the one named after the cluster")

	s.set(instance, `{status: {clusterDeploymentRef: {name: second}}}`)
	s.Expect(s.mapped(instance)).To(HaveExactElements("second"), "the one referred to")

	s.startDeleting(second)
	s.Expect(s.mapped(instance)).To(HaveExactElements("cluster"), "not one that is being deleted")

	s.set(instance, staleRef)
	s.Expect(s.mapped(instance)).To(HaveExactElements("cluster"), "not one that is gone")

	s.set(instance, `{status: {clusterDeploymentRef: {name: site}}}`)
	s.Expect(s.mapped(instance)).To(HaveExactElements("cluster"), "not another instance's")
}

func TestMappingSkipsAnInstanceWhoseNameFitsNoLabel(t *testing.T) {
	s := newSite(t)
	lookups := 0
	w := &wire{before: func(*http.Request) int { lookups++; return 0 }}
	s.Expect(s.mapEvent(w, s.instance(strings.Repeat("n", 64))).Len()).To(BeZero())
	s.Expect(lookups).To(BeZero())
}

func TestMappingRetriesAFailedLookup(t *testing.T) {
	s := newSite(t)
	s.deployment("cluster")
	queue := s.mapEvent(&wire{before: first(3, http.MethodGet, "/clusterdeployments", unavailable)}, s.instance("site"))
	s.Eventually(queue.Len).Should(Equal(1))
}

// startFixedOperator runs the controller of the package's example.
func (s *site) startFixedOperator() *wire {
	w := &wire{}
	s.manage(w.attach(s.hub.Config), s.hub.Client.Scheme(), addDeploymentReconciler)
	return w
}

func TestFixedOperatorReplacesAStaleReference(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site")
	s.deployment("cluster", installed)
	s.startFixedOperator()
	s.awaitProvisioned(instance, completed)

	s.set(instance, staleRef)
	s.Eventually(func() string { s.refresh(instance); return instance.Status.ClusterDeploymentRef.Name }).Should(Equal("cluster"))
}

func TestFixedOperatorRestoresAConditionThatAnotherWriterErased(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site")
	s.deployment("cluster", installed)
	w := s.startFixedOperator()
	s.awaitProvisioned(instance, completed)

	s.set(instance, validated)
	s.awaitProvisioned(instance, completed)
	s.Expect(instance.Status.Conditions).To(HaveLen(2))
	s.Expect(w.Writes()).To(HaveLen(2))
}
