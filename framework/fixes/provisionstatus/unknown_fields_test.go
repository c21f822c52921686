package provisionstatus_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

// Every value "survivor" is in a place that our types do not know, or that the healer's cache drops.
const (
	futureInstance = `{
  metadata: {annotations: {example.com/a: survivor}},
  spec: {future: survivor, nodes: [{hostName: node, future: survivor}]},
  status: {
    future: survivor, observedGeneration: 1,
    clusterDeploymentRef: {name: gone, future: survivor},
    manifestsRendered: [{kind: ClusterDeployment, future: survivor}],
    conditions: [{type: ClusterInstanceValidated, status: "True", future: survivor}],
    deploymentConditions: [{type: ClusterInstallStopped, status: "False", future: survivor}]}}`
	futureProvisioned = `{status: {conditions: [
    {type: ClusterInstanceValidated, status: "True", future: survivor}, {type: Provisioned, status: "False", future: survivor}]}}`
	futureDeployment = `{
  metadata: {annotations: {example.com/a: survivor}, labels: {example.com/l: survivor}},
  spec: {installed: true, future: survivor},
  status: {future: survivor, conditions: [{type: ClusterInstallStopped, status: "True", future: survivor}]}}`
)

func (s *site) survivors(obj client.Object) int {
	s.t.Helper()
	kind, err := s.hub.Client.GroupVersionKindFor(obj)
	s.Expect(err).NotTo(HaveOccurred())
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(kind)
	s.Expect(s.hub.Client.Get(s.t.Context(), client.ObjectKeyFromObject(obj), stored)).To(Succeed())
	text, err := json.Marshal(stored)
	s.Expect(err).NotTo(HaveOccurred())
	return strings.Count(string(text), "survivor")
}

func TestUnknownFieldsSurviveSyncStatus(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site", futureInstance, futureProvisioned)
	s.sync(s.deployment("cluster", futureDeployment))

	s.Expect(s.provisioned(instance)).To(Equal(completedBare))
	s.Expect(s.survivors(instance)).To(Equal(strings.Count(futureInstance, "survivor") + 1))
}

func TestUnknownFieldsSurviveHealing(t *testing.T) {
	for name, heal := range map[string]func(*site){
		"AddHealer": func(s *site) {
			s.Eventually(s.startHealer(&wire{}, defaults).metrics).Should(HaveKey("touches_total success"))
		},
		"Heal": func(s *site) { s.Expect(s.heal(&wire{}, false)).To(HaveLen(1)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			instance, deployment := s.instance("site", futureInstance), s.deployment("cluster", futureDeployment)
			heal(s)

			s.refresh(deployment)
			s.Expect(deployment.Annotations).To(HaveKey(provisionstatus.TouchedAnnotation))
			s.Expect(s.survivors(deployment)).To(Equal(strings.Count(futureDeployment, "survivor")))
			s.Expect(s.survivors(instance)).To(Equal(strings.Count(futureInstance, "survivor")))
		})
	}
}
