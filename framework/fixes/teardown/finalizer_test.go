package teardown_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

func TestFinalizerHoldsTheClusterUntilItsInfrastructureIsGone(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.createCluster()

	infra := infrastructure{err: errors.New("the network is in use")}
	destroy := r.destroy(infra.options())
	r.awaitDeletion()
	r.report(r.HostedCluster(), hypershift.ReasonDestroyed, "copied")
	r.finish(hypershift.ReasonDestroyed)

	r.Expect(destroy.ends(teardown.CleanupFinished, infra.err).Gone).To(BeFalse())
	r.Expect(infra.calls).To(ConsistOf(HaveField("GetFinalizers()", ConsistOf(hypershift.DestroyFinalizer))))
	r.Expect(r.cluster().Finalizers).To(ConsistOf(hypershift.DestroyFinalizer))

	infra.err = nil
	r.Expect(r.destroy(infra.options()).ends(teardown.CleanupFinished, nil).Gone).To(BeTrue())
	r.Expect(infra.calls).To(HaveLen(2))
	r.Expect(r.exists(r.HostedCluster())).To(BeFalse())
}

func TestFailedCleanupStillReleasesTheCluster(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.createCluster()

	var infra infrastructure
	destroy := r.destroy(infra.options())
	r.finish(hypershift.ReasonSkipped)

	r.Expect(destroy.ends(teardown.CleanupSkipped, teardown.ErrCleanupIncomplete).Gone).To(BeTrue())
	r.Expect(infra.calls).To(HaveLen(1))
}

func TestFinalizerOfAnEarlierRunDoesNotSuppressTheAnnotation(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.Finalizers = []string{hypershift.DestroyFinalizer}
	r.createCluster()

	destroy := r.destroy(new(infrastructure).options())

	cluster := r.awaitDeletion()
	r.Expect(hypershift.WantsCleanup(cluster)).To(BeTrue())
	r.Expect(cluster.Finalizers).To(ConsistOf(hypershift.DestroyFinalizer, hypershift.Finalizer))
	r.finish(hypershift.ReasonDestroyed)
	r.Expect(destroy.ends(teardown.CleanupFinished, nil).Gone).To(BeTrue())
}

// OCPBUGS-23126: the CLI's finalizer made an interrupted destroy hang for good.
func TestInterruptedDestroyWithoutCallbackStrandsNothing(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()

	destroy := r.destroy(teardown.Options{})
	destroy.says("Requested deletion")
	destroy.cancel()
	<-destroy.done
	r.finish(hypershift.ReasonDestroyed)

	r.Expect(r.exists(r.HostedCluster())).To(BeFalse())
}

func TestFinalizerStrandedByAnOldCLIIsRemoved(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.Finalizers = []string{hypershift.DestroyFinalizer}
	r.createCluster()
	r.delete(r.HostedCluster())
	r.finish()

	r.destroy(teardown.Options{}).ends(teardown.CleanupMissed, teardown.ErrCleanupIncomplete)

	r.Expect(r.exists(r.HostedCluster())).To(BeFalse())
}

func TestFinalizerThatGuardsInfrastructureNeedsACallback(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.Finalizers = []string{hypershift.DestroyFinalizer}
	r.createCluster()
	before := r.cluster()

	r.destroy(teardown.Options{}).ends(teardown.CleanupNotRequested, teardown.ErrInfrastructurePending)

	r.Expect(r.cluster()).To(Equal(before))
}
