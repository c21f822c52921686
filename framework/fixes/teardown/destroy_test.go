package teardown_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

func TestDestroyAnnotatesBeforeItDeletes(t *testing.T) {
	for name, annotations := range map[string]map[string]string{
		"no annotations": nil,
		"false":          {hypershift.CleanupAnnotation: "false"},
		"True":           {hypershift.CleanupAnnotation: "True"},
		"true":           {hypershift.CleanupAnnotation: "true"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, hypershift.KubeVirt)
			r.Annotations = annotations
			r.createCluster()
			events, err := r.hub.Client.Watch(r.ctx, &hypershift.HostedClusterList{}, client.InNamespace(r.Key.Namespace),
				&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: r.cluster().ResourceVersion}})
			r.Expect(err).NotTo(HaveOccurred())
			defer events.Stop()

			destroy := r.destroy(teardown.Options{})

			var first *hypershift.HostedCluster
			for first == nil || first.DeletionTimestamp == nil {
				first = (<-events.ResultChan()).Object.(*hypershift.HostedCluster)
			}
			r.Expect(first.Annotations).To(HaveKeyWithValue(hypershift.CleanupAnnotation, "true"))
			r.Expect(first.Finalizers).To(ConsistOf(hypershift.Finalizer))
			r.finish(hypershift.ReasonDestroyed)
			r.Expect(destroy.ends(teardown.CleanupFinished, nil).Gone).To(BeTrue())
		})
	}
}

func TestNoCleanupAsksForNothing(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()

	destroy := r.destroy(teardown.Options{NoCleanup: true})

	r.Expect(r.awaitDeletion().Annotations).To(BeEmpty())
	r.finish()
	destroy.ends(teardown.CleanupNotRequested, nil)
}

func TestNoCleanupStillReportsOnAnEarlierRequest(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.Annotations = map[string]string{hypershift.CleanupAnnotation: "true"}
	r.createCluster()

	destroy := r.destroy(teardown.Options{NoCleanup: true})

	r.Expect(r.awaitDeletion().Annotations).To(Equal(r.Annotations))
	r.finish(hypershift.ReasonTimedOut)
	destroy.ends(teardown.CleanupTimedOut, teardown.ErrCleanupIncomplete)
}

func TestDottedNameFindsItsControlPlane(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.Key.Name = "a.b"
	r.Expect(r.ControlPlane().Namespace).To(Equal(r.Key.Namespace + "-a-b"))
	r.createCluster()

	destroy := r.destroy(teardown.Options{})

	r.finish(hypershift.ReasonDestroyed)
	destroy.ends(teardown.CleanupFinished, nil)
}

func TestIncompleteNameIsRefused(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()

	for _, key := range []types.NamespacedName{{Name: r.Key.Name}, {Namespace: r.Key.Namespace}} {
		_, err := teardown.Destroy(r.ctx, r.caller, key, teardown.Options{})
		r.Expect(err).To(MatchError(ContainSubstring("a namespace and a name are required")))
	}
	r.Expect(r.cluster().DeletionTimestamp).To(BeNil())
}

func TestAbsentClusterIsNoSuccess(t *testing.T) {
	r := newRig(t, hypershift.AWS)

	r.Expect(r.destroy(teardown.Options{}).ends(teardown.CleanupUnknown, teardown.ErrNotFound).Gone).To(BeTrue())

	var infra infrastructure
	r.destroy(infra.options()).ends(teardown.CleanupUnknown, teardown.ErrNotFound)
	r.Expect(infra.calls).To(ConsistOf(BeNil()))

	infra.err = errors.New("the network is in use")
	failed := r.destroy(infra.options())
	failed.ends(teardown.CleanupUnknown, infra.err)
	r.Expect(failed.err).NotTo(MatchError(teardown.ErrNotFound))
}

func TestDeletingClusterGetsTheAnnotationAndNoFinalizer(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.createCluster()
	r.delete(r.HostedCluster())

	var infra infrastructure
	destroy := r.destroy(infra.options())

	destroy.says("Requested cleanup")
	r.Expect(hypershift.WantsCleanup(r.cluster())).To(BeTrue())
	r.Expect(r.cluster().Finalizers).To(ConsistOf(hypershift.Finalizer))
	r.finish(hypershift.ReasonDestroyed)
	destroy.ends(teardown.CleanupFinished, nil)
	r.Expect(infra.calls).To(ConsistOf(HaveField("GetName()", r.Key.Name)))
}

func TestDestroyWaitsForOtherFinalizersAndNamesThem(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.Finalizers = []string{"example.com/backup"}
	r.createCluster()

	var infra infrastructure
	destroy := r.destroy(infra.options())
	r.finish(hypershift.ReasonDestroyed)
	r.Eventually(destroy.progress).Should(Receive(Equal("Waiting for finalizers: example.com/backup")))
	destroy.cancel()
	<-destroy.done

	r.Expect(destroy.err).To(MatchError(ContainSubstring("example.com/backup")))
	r.Expect(destroy.result.Gone).To(BeFalse())
	r.Expect(infra.calls).To(BeEmpty())
}

func TestDestroyDoesNotSitOutTheOperatorsGracePeriod(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()

	destroy := r.destroy(teardown.Options{})
	r.awaitDeletion()
	r.removeControlPlane(hypershift.ReasonDestroyed)
	r.setCondition(r.HostedCluster(), metav1.Condition{Type: "HostedClusterDestroyed", Status: metav1.ConditionTrue, Reason: "WaitingForGracePeriod"})

	r.Expect(destroy.ends(teardown.CleanupFinished, nil).Gone).To(BeFalse())
	r.Expect(r.cluster().Finalizers).To(ConsistOf(hypershift.Finalizer))
}
