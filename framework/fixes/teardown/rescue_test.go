package teardown_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

func TestRescueLeavesALiveClusterAlone(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	before := r.cluster()

	r.rescue(teardown.RescueOptions{}).ends(teardown.CleanupNotRequested, teardown.ErrNotDeleting)

	r.Expect(r.cluster()).To(Equal(before))
}

func TestRescueOfAnAbsentCluster(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.rescue(teardown.RescueOptions{}).ends(teardown.CleanupUnknown, teardown.ErrNotFound)
}

func TestRescueReturnsAtTheVerdictAndTouchesNoFinalizer(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.Finalizers = []string{hypershift.DestroyFinalizer}
	r.createCluster()
	r.delete(r.HostedCluster())

	rescue := r.rescue(teardown.RescueOptions{})
	rescue.says("Requested cleanup")
	r.removeControlPlane(hypershift.ReasonRemaining, hypershift.ReasonDestroyed)

	r.Expect(rescue.ends(teardown.CleanupFinished, nil).Gone).To(BeFalse())
	r.Expect(r.cluster().Finalizers).To(ConsistOf(hypershift.DestroyFinalizer, hypershift.Finalizer))
}

func TestRescueWithoutWaiting(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.delete(r.HostedCluster())

	r.rescue(teardown.RescueOptions{NoWait: true}).ends(teardown.CleanupPending, nil)
	annotated := r.cluster()
	r.Expect(hypershift.WantsCleanup(annotated)).To(BeTrue())

	r.rescue(teardown.RescueOptions{NoWait: true}).ends(teardown.CleanupPending, nil)
	r.Expect(r.cluster()).To(Equal(annotated))
}

func TestRescueAfterTheControlPlaneHasGone(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.delete(r.HostedCluster())
	r.removeControlPlane()
	before := r.cluster()

	for _, opts := range []teardown.RescueOptions{{}, {NoWait: true}} {
		r.rescue(opts).ends(teardown.CleanupMissed, teardown.ErrCleanupIncomplete)
	}
	r.Expect(r.cluster()).To(Equal(before))
}

func TestRescueThatLosesTheRace(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.delete(r.HostedCluster())
	r.delete(r.ControlPlane())

	rescue := r.rescue(teardown.RescueOptions{})
	rescue.says("Requested cleanup")
	r.letGo(r.ControlPlane())

	rescue.ends(teardown.CleanupMissed, teardown.ErrCleanupIncomplete)
}

func TestRescueCannotKnowWhatAnEarlierRequestAchieved(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.Annotations = map[string]string{hypershift.CleanupAnnotation: "true"}
	r.createCluster()
	r.delete(r.HostedCluster())
	r.removeControlPlane(hypershift.ReasonDestroyed)

	r.rescue(teardown.RescueOptions{}).ends(teardown.CleanupUnknown, teardown.ErrCleanupIncomplete)
}
