package teardown_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

func TestVerdictComesFromTheControlPlanesReports(t *testing.T) {
	const remaining, failed = hypershift.ReasonRemaining, hypershift.ReasonError
	for name, test := range map[string]struct {
		reasons []string
		cleanup teardown.Cleanup
		message string
	}{
		"finished":              {[]string{remaining, failed, hypershift.ReasonDestroyed}, teardown.CleanupFinished, "upstream says CloudResourcesDestroyed"},
		"finished, overwritten": {[]string{hypershift.ReasonDestroyed, failed}, teardown.CleanupFinished, "upstream says CloudResourcesDestroyed"},
		"skipped":               {[]string{failed, hypershift.ReasonSkipped}, teardown.CleanupSkipped, "upstream says CloudResourcesCleanupSkipped"},
		"timed out":             {[]string{remaining, hypershift.ReasonTimedOut}, teardown.CleanupTimedOut, "upstream says CloudResourcesDeletionTimedOut"},
		"gone halfway":          {[]string{remaining}, teardown.CleanupUnknown, "the last report was: upstream says RemainingCloudResources"},
		"gone without a word":   {nil, teardown.CleanupUnknown, "the control plane is gone and left no verdict"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, hypershift.KubeVirt)
			r.createCluster()

			destroy := r.destroy(teardown.Options{})
			r.finish(test.reasons...)

			want := teardown.ErrCleanupIncomplete
			if test.cleanup == teardown.CleanupFinished {
				want = nil
			}
			result := destroy.ends(test.cleanup, want)
			r.Expect(result.Message).To(ContainSubstring(test.message))
			r.Expect(result.Gone).To(BeTrue())
		})
	}
}

func TestStoppedWaitIsPendingAndSaysWhatRemains(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()

	destroy := r.destroy(teardown.Options{})
	destroy.says("Requested cleanup")
	destroy.says("Requested deletion")
	r.delete(r.ControlPlane())
	r.report(r.ControlPlane(), hypershift.ReasonRemaining, "two volumes")
	destroy.says("Cleaning up: two volumes")
	destroy.cancel()

	r.Expect(destroy.ends(teardown.CleanupPending, context.Canceled).Message).To(Equal("two volumes"))
}

func TestControlPlaneAlreadyGone(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.delete(r.HostedCluster())
	r.removeControlPlane()

	destroy := r.destroy(teardown.Options{})

	destroy.says("Waiting for finalizers")
	r.Expect(r.cluster().Annotations).To(BeEmpty(), "a late annotation would hide the leak from diagnosis")
	r.letGo(r.HostedCluster())
	result := destroy.ends(teardown.CleanupMissed, teardown.ErrCleanupIncomplete)
	r.Expect(result.Message).To(ContainSubstring("the control plane was gone"))
}

func TestVerdictOnALiveClusterIsARelic(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.report(r.HostedCluster(), hypershift.ReasonDestroyed, "restored from a backup")
	r.report(r.ControlPlane(), hypershift.ReasonDestroyed, "restored from a backup")

	destroy := r.destroy(teardown.Options{})
	r.finish(hypershift.ReasonRemaining)

	destroy.ends(teardown.CleanupUnknown, teardown.ErrCleanupIncomplete)
}

func TestControlPlaneThatOutlivesItsCluster(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()

	destroy := r.destroy(teardown.Options{})
	r.awaitDeletion()
	r.letGo(r.HostedCluster())

	destroy.ends(teardown.CleanupUnknown, teardown.ErrCleanupIncomplete)
}
