package cloudresourcesleak

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/spec"
)

// expectLeak is the ticket's symptom. The control plane has gone and its stand-ins with it, so
// nothing is left that could clean up later.
func (c *cluster) expectLeak(ctx context.Context) {
	GinkgoHelper()
	By("finding that " + c.Key.Name + " went without asking for cleanup")
	Expect(lifeOf(ctx, c.management, c.HostedCluster())).NotTo(ContainElement(Satisfy(wantsCleanup)))
	Expect(lifeOf(ctx, c.management, c.ControlPlane())).NotTo(ContainElement(Satisfy(wantsCleanup)))

	By("finding its volume still there")
	expectUntouched(ctx, c.guest, c.claim, c.Volume(c.claim))
	if c.InfraNamespace != "" {
		expectUntouched(ctx, c.infra, c.DataVolume(c.claim))
		Expect(c.findings(ctx)).To(c.haveOrphanedDisk())
	}
}

// expectCleanup is the ticket's expected result.
func (c *cluster) expectCleanup(ctx context.Context) {
	GinkgoHelper()
	life := lifeOf(ctx, c.management, c.HostedCluster())
	if !slices.ContainsFunc(life, wantsCleanup) {
		c.expectLeak(ctx)
		spec.BugShows(fmt.Sprintf("the %s HostedCluster %s went without ever getting %s, and its guest still has the claim %s",
			c.Platform, c.Key, hypershift.CleanupAnnotation, client.ObjectKeyFromObject(c.claim)))
	}

	By("finding that " + c.Key.Name + " asked for cleanup before its deletion began")
	Expect(life[slices.IndexFunc(life, deleting)].Object.GetAnnotations()).To(HaveKeyWithValue(hypershift.CleanupAnnotation, "true"))
	controlPlane := lifeOf(ctx, c.management, c.ControlPlane())
	Expect(spec.Observed{Object: controlPlane[len(controlPlane)-1].Object}).To(
		spec.HaveCondition(hypershift.CloudResourcesDestroyed, metav1.ConditionTrue, hypershift.ReasonDestroyed))

	By("finding its volume gone")
	expectGone(ctx, c.guest, c.claim, c.Volume(c.claim))
	expectGone(ctx, c.disks(), c.DataVolume(c.claim))
	Expect(c.findings(ctx)).To(BeEmpty())
}

// lifeOf waits for an object's end, and returns every state that it has had.
func lifeOf(ctx context.Context, cluster *spec.Cluster, obj client.Object) (life []spec.Change) {
	GinkgoHelper()
	Eventually(ctx, func() (_ []spec.Change, err error) {
		life, err = cluster.History(obj)
		return life, err
	}).Should(ContainElement(HaveField("Type", watch.Deleted)), "%T %s on %s", obj, client.ObjectKeyFromObject(obj), cluster.Name)
	return life
}

func wantsCleanup(change spec.Change) bool { return hypershift.WantsCleanup(change.Object) }

func deleting(change spec.Change) bool { return change.Object.GetDeletionTimestamp() != nil }

// expectGone does not wait: the destroy command has returned, so the objects must be gone already.
func expectGone(ctx context.Context, cluster *spec.Cluster, objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		Expect(cluster.Object(obj)(ctx)).To(spec.BeGone())
	}
}

func expectUntouched(ctx context.Context, cluster *spec.Cluster, objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		Expect(spec.Get(ctx, cluster, obj).GetDeletionTimestamp()).To(BeNil(),
			"%T %s on %s is being deleted", obj, client.ObjectKeyFromObject(obj), cluster.Name)
	}
}
