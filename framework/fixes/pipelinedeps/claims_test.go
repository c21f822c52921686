package pipelinedeps_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
)

var usesData = mounting("persistentVolumeClaim: {claimName: data}")

func claimWith(fields string) string {
	return strings.Replace(plainClaim, "spec: {", "spec: {"+fields+", ", 1)
}

func TestAClaimIsCreatedEmptyAndOnlyForTheWinner(t *testing.T) {
	s := newScene(t)
	s.create(s.hub, "PersistentVolumeClaim data", claimWith("volumeName: on-the-hub")+`
metadata:
  labels: {team: a}
  annotations: {note: kept, pv.kubernetes.io/bind-completed: "yes", volume.kubernetes.io/selected-node: hub-node}`)
	s.create(s.hub, "ConfigMap settings", ``)
	j := s.job("run", strict, mounting("persistentVolumeClaim: {claimName: data}", "configMap: {name: settings}"))
	j.expectReady()
	s.Expect(s.get(s.spoke, "PersistentVolumeClaim data")).To(BeNil())

	s.Expect(j.complete().Notices).To(ConsistOf(HaveField("Message", HaveSuffix("its data does not move between clusters"))))
	j.end()
	s.expectGone(s.spoke, "ConfigMap settings")
	claim := s.get(s.spoke, "PersistentVolumeClaim data")
	s.Expect(claim.GetOwnerReferences()).To(BeEmpty())
	s.Expect(claim.GetLabels()).To(Equal(map[string]string{"team": "a", "spokeproof.dev/pipelinedeps": "v1"}))
	s.Expect(claim.GetAnnotations()).To(Equal(map[string]string{"note": "kept"}))
	s.Expect(field(claim, "spec", "volumeName")).To(BeNil())
}

func TestAnExistingClaimIsUsedAsItIs(t *testing.T) {
	s := newScene(t)
	s.create(s.hub, "PersistentVolumeClaim data", plainClaim)
	demanding := s.job("demanding", pipelinedeps.Policy{RequireExistingClaims: true}, usesData)
	s.Expect(demanding.prepare().Blocked).To(ConsistOf(HaveSuffix("the policy demands an existing claim")))

	own := s.create(s.spoke, "PersistentVolumeClaim data", strings.Replace(plainClaim, "1Mi", "5Mi", 1))
	demanding.expectReady()
	j := s.job("run", strict, usesData)
	j.expectReady()
	s.Expect(j.complete()).To(BeZero())
	s.Expect(s.get(s.spoke, "PersistentVolumeClaim data")).To(Equal(own))
}

func TestClaimsThatCannotBeMadeBlock(t *testing.T) {
	s := newScene(t)
	for name, c := range map[string]struct{ fields, reason string }{
		"class":    {"storageClassName: only-on-the-hub", "the spoke has no StorageClass only-on-the-hub"},
		"static":   {`storageClassName: ""`, "provisioned by hand"},
		"selector": {"selector: {matchLabels: {disk: fast}}", "one with a selector"},
		"clone":    {"dataSource: {kind: PersistentVolumeClaim, name: other}", "one with a dataSource"},
	} {
		s.create(s.hub, "PersistentVolumeClaim "+name, claimWith(c.fields))
		outcome := s.job(name, strict, mounting("persistentVolumeClaim: {claimName: "+name+"}")).prepare()
		s.Expect(outcome.Blocked).To(ConsistOf(HaveSuffix(c.reason)), name)
	}

	s.create(s.hub, "PersistentVolumeClaim data", plainClaim)
	s.create(s.spoke, "ResourceQuota none", `spec: {hard: {persistentvolumeclaims: 0}}`)
	j := s.job("quota", strict, usesData)
	s.Eventually(j.prepare).Should(HaveField("Blocked", ConsistOf(ContainSubstring("exceeded quota"))))
}

func TestOnlyTheHubsDefaultClassIsTraded(t *testing.T) {
	s := newScene(t)
	fast, hubDefault := s.namespace+"-fast", s.namespace+"-default"
	const class = `{provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}`
	s.create(s.hub, "StorageClass /"+fast, class)
	s.create(s.spoke, "StorageClass /"+fast, class)
	s.create(s.hub, "PersistentVolumeClaim fast", claimWith("storageClassName: "+fast))
	s.create(s.hub, "PersistentVolumeClaim data", claimWith("storageClassName: "+hubDefault))

	j := s.job("run", strict, mounting("persistentVolumeClaim: {claimName: fast}", "persistentVolumeClaim: {claimName: data}"))
	// A second real default would change the claims of every other test.
	j.supplier.Hub = withDefaultClass(s.hub.Client, hubDefault)
	j.expectReady()
	j.complete()
	s.Expect(field(s.get(s.spoke, "PersistentVolumeClaim fast"), "spec", "storageClassName")).To(Equal(fast))
	s.Expect(field(s.get(s.spoke, "PersistentVolumeClaim data"), "spec", "storageClassName")).To(Equal("standard"))
}
