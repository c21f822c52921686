package provisionstatus_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

// heal runs one pass under exactly HealerRules, with no grace period.
func (s *site) heal(w *wire, dryRun bool) ([]provisionstatus.Outcome, error) {
	return provisionstatus.Heal(s.t.Context(), w.attach(s.restricted(provisionstatus.HealerRules())),
		provisionstatus.HealOptions{Namespaces: []string{s.namespace}, GracePeriod: -1, DryRun: dryRun})
}

func (s *site) outcome(instance, deployment string, action provisionstatus.Action, reason string) provisionstatus.Outcome {
	key := types.NamespacedName{Namespace: s.namespace, Name: instance}
	return provisionstatus.Outcome{Instance: key, Deployment: deployment, Action: action, Reason: reason}
}

func TestHealPreviewsThenHealsThenFindsNothing(t *testing.T) {
	s := newSite(t)
	deployment := s.deployment("cluster", installed)
	instance := s.staleInstance(s.startOperator(), deployment)
	touched, version := s.outcome("site", "cluster", provisionstatus.Touched, ""), deployment.ResourceVersion

	s.Expect(s.heal(&wire{}, true)).To(ConsistOf(touched))
	s.refresh(deployment)
	s.Expect(deployment.ResourceVersion).To(Equal(version))

	w := &wire{}
	s.Expect(s.heal(w, false)).To(ConsistOf(touched))
	s.awaitProvisioned(instance, completed)
	s.Expect(s.heal(w, false)).To(BeEmpty())
	s.Expect(w.Writes()).To(HaveExactElements(oneTouch))
}

func TestHealExplainsEachInstanceAndGoesOnAfterAFailure(t *testing.T) {
	s := newSite(t)
	for name, states := range map[string][]string{"broken": {validated}, "held": {validated, paused}, "stale": {validated}} {
		s.instance(name, states...)
		s.labelledDeployment(name, s.namespace+"_"+name, installed)
	}
	s.instance("lone", validated)
	held := s.outcome("held", "held", provisionstatus.Skipped, "it is paused")
	lone := s.outcome("lone", "", provisionstatus.Skipped, "no ClusterDeployment is labelled for it")

	outcomes, err := s.heal(&wire{before: first(1, http.MethodPatch, "/broken", unavailable)}, false)
	s.Expect(err).To(MatchError(apierrors.IsServiceUnavailable, "IsServiceUnavailable"))
	s.Expect(outcomes).To(HaveExactElements(
		s.outcome("broken", "broken", provisionstatus.Failed, err.Error()), held, lone, s.outcome("stale", "stale", provisionstatus.Touched, "")))

	s.Expect(s.heal(&wire{}, false)).To(HaveExactElements(
		s.outcome("broken", "broken", provisionstatus.Touched, ""), held, lone, s.outcome("stale", "stale", provisionstatus.AlreadyTouched, "")))
}

func TestHealGoesOnAfterANamespaceThatItMayNotRead(t *testing.T) {
	s := newSite(t)
	s.instance("site", validated)
	s.deployment("cluster", installed)
	outcomes, err := provisionstatus.Heal(t.Context(), s.restricted(provisionstatus.HealerRules()),
		provisionstatus.HealOptions{Namespaces: []string{"default", s.namespace, s.namespace}, GracePeriod: -1})
	s.Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	s.Expect(outcomes).To(ConsistOf(s.outcome("site", "cluster", provisionstatus.Touched, "")))
}

func TestHealDefaultsToEveryNamespaceAndAGracePeriod(t *testing.T) {
	s := newSite(t)
	s.instance("site", `{status: {conditions: [{type: ClusterInstanceValidated, status: "True", lastTransitionTime: "2999-01-01T00:00:00Z"}]}}`)
	s.deployment("cluster", installed)
	// The error is about other tests' instances, which come and go.
	outcomes, _ := provisionstatus.Heal(t.Context(), s.hub.Config, provisionstatus.HealOptions{DryRun: true})
	s.Expect(outcomes).To(ContainElement(s.outcome("site", "cluster", provisionstatus.Skipped, "it changed within the grace period")))
}

func TestHealLooksAgainAfterAConflict(t *testing.T) {
	s := newSite(t)
	s.instance("site", validated)
	deployment := s.deployment("cluster", installed)
	relabel := func() int { s.set(deployment, ownedBy(s.namespace+"_other")); return 0 }
	s.Expect(s.heal(&wire{before: first(1, http.MethodPatch, "/cluster", relabel)}, false)).To(
		ConsistOf(s.outcome("site", "", provisionstatus.Skipped, "no ClusterDeployment is labelled for it")))
}

func TestHealReadsEveryPage(t *testing.T) {
	s := newSite(t)
	const instances = 5
	for i := range instances {
		s.create(&siteconfig.ClusterInstance{ObjectMeta: s.meta(fmt.Sprint("site-", i))})
	}
	s.Expect(s.heal(&wire{before: shortPages}, false)).To(HaveLen(instances))
}

func TestHealStopsWithItsContext(t *testing.T) {
	s := newSite(t)
	s.instance("first", validated)
	s.instance("second", validated)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := &wire{before: first(1, http.MethodGet, "/clusterdeployments", func() int { cancel(); return 0 })}

	outcomes, err := provisionstatus.Heal(ctx, w.attach(s.hub.Config), provisionstatus.HealOptions{Namespaces: []string{s.namespace}})
	s.Expect(err).To(MatchError(context.Canceled))
	s.Expect(outcomes).To(HaveLen(1))
}
