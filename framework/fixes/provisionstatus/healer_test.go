package provisionstatus_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

const oneTouch = "PATCH clusterdeployments/cluster"

var defaults provisionstatus.HealerOptions

func TestHealerWritesOnceAndTheOperatorDoesTheRest(t *testing.T) {
	for name, tc := range map[string]struct{ state, want string }{
		"installed":                   {installed, completed},
		"failed":                      {installFailed, failed},
		"restored with no conditions": {restoredBare, completedBare},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			deployment := s.deployment("cluster", tc.state)
			instance := s.staleInstance(s.startOperator(), deployment)

			h := s.startHealer(&wire{}, defaults)
			s.awaitProvisioned(instance, tc.want)
			s.Eventually(s.events).WithArguments(instance).Should(ConsistOf("Normal ClusterDeploymentTouched", "Normal ProvisionStatusHealed"))
			s.Eventually(h.metrics).Should(Equal(series{"touches_total success": 1, "healed_total": 1}))
			s.Expect(h.Logs()).To(ContainElement(And(
				ContainSubstring(`"name"="site"`), ContainSubstring(`"clusterDeployment"="cluster"`), ContainSubstring("Annotated"))))
			h.stop()
			s.Expect(h.Writes()).To(HaveExactElements(oneTouch))
			s.refresh(deployment)
			s.Expect(deployment.Annotations).To(Equal(map[string]string{provisionstatus.TouchedAnnotation: "v1/" + string(instance.UID)}))

			// With the annotation gone, only the status keeps a new healer from writing.
			s.set(deployment, `{metadata: {annotations: null}}`)
			s.expectLeftAlone(s.startHealer(&wire{}, defaults), "it has a provision status")
		})
	}
}

func TestHealerTouchesOneOfSeveralDeploymentsDespiteAStaleReference(t *testing.T) {
	s := newSite(t)
	operator := s.startOperator()
	instance := s.staleInstance(operator, s.deployment("a-leftover", installFailed), s.deployment("cluster", installed))
	s.set(instance, staleRef)

	h := s.startHealer(&wire{}, defaults)
	s.awaitProvisioned(instance, completed)
	s.Eventually(h.metrics).Should(HaveKey("healed_total"))
	s.Expect(h.Writes()).To(HaveExactElements(oneTouch))
}

func TestHealerHealsARecreatedInstance(t *testing.T) {
	s := newSite(t)
	operator, deployment := s.startOperator(), s.deployment("cluster", installed)
	instance := s.staleInstance(operator, deployment)
	h := s.startHealer(&wire{}, defaults)
	s.awaitProvisioned(instance, completed)

	s.Expect(s.hub.Client.Delete(t.Context(), instance)).To(Succeed())
	s.awaitGone(instance)
	s.Expect(operator.Settle(t.Context(), deployment)).To(Succeed())
	s.awaitProvisioned(s.instance("site"), completed)
	s.Expect(h.Writes()).To(HaveExactElements(oneTouch, oneTouch))
}

func TestHealerWarnsAndDoesNotWriteAgainWhenTheOperatorIsSilent(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site", validated)
	s.deployment("cluster", installed)
	impatient := provisionstatus.HealerOptions{WarnAfter: time.Millisecond}

	h := s.startHealer(&wire{}, impatient)
	s.Eventually(s.events).WithArguments(instance).Should(ConsistOf("Normal ClusterDeploymentTouched", "Warning ProvisionStatusStillStale"))
	s.Eventually(h.metrics).Should(Equal(series{"touches_total success": 1, "stale_instances": 1}))
	h.stop()
	s.Expect(h.Writes()).To(HaveExactElements(oneTouch))

	restarted := s.startHealer(&wire{}, impatient)
	s.Eventually(restarted.metrics).Should(Equal(series{"stale_instances": 1}))
	s.Expect(restarted.Writes()).To(BeEmpty())

	s.Expect(s.hub.Client.Delete(t.Context(), instance)).To(Succeed())
	s.Eventually(restarted.metrics).Should(BeEmpty())
}

func TestHealerWaitsUntilAnInstanceIsItsBusiness(t *testing.T) {
	for reason, tc := range map[string]struct {
		states []string
		then   string
	}{
		"it is paused":                          {[]string{validated, paused}, unpaused},
		"a reinstall is in progress":            {[]string{validated, reinstalling}, reinstalled},
		"its validation is failing":             {[]string{`{status: {conditions: [{type: ClusterInstanceValidated, status: "False"}]}}`}, validated},
		"the operator has not processed it yet": {nil, `{status: {observedGeneration: 1}}`},
	} {
		t.Run(reason, func(t *testing.T) {
			s := newSite(t)
			instance := s.instance("site", tc.states...)
			s.deployment("cluster", installed)
			h := s.startHealer(&wire{}, defaults)
			s.expectLeftAlone(h, reason)

			s.set(instance, tc.then)
			s.Eventually(h.Writes).Should(HaveExactElements(oneTouch))
		})
	}
}

func TestHealerLeavesADeletingInstance(t *testing.T) {
	s := newSite(t)
	s.startDeleting(s.instance("site", validated))
	s.deployment("cluster", installed)
	s.expectLeftAlone(s.startHealer(&wire{}, defaults), "it is being deleted")
}

func TestHealerTouchesOnlyADeploymentLabelledForTheInstance(t *testing.T) {
	s := newSite(t)
	s.instance("site", validated)
	deployment := s.labelledDeployment("cluster", s.namespace+"_other", installed)
	s.labelledDeployment("malformed", "site", installed)
	s.labelledDeployment("foreign", "default_site", installed)
	h := s.startHealer(&wire{}, defaults)
	s.expectLeftAlone(h, "no ClusterDeployment is labelled for it")

	s.set(deployment, ownedBy(s.namespace+"_site"))
	s.Eventually(h.Writes).Should(HaveExactElements(oneTouch))
}

func TestHealerHonoursTheGracePeriod(t *testing.T) {
	s := newSite(t)
	s.instance("site", validated)
	s.deployment("cluster", installed)
	patient := s.startHealer(&wire{}, provisionstatus.HealerOptions{GracePeriod: time.Hour})
	s.Eventually(patient.Logs).Should(ContainElement(ContainSubstring("Giving the operator time")))

	// No event marks the end of this one's grace period.
	brief := s.startHealer(&wire{}, provisionstatus.HealerOptions{GracePeriod: 3 * time.Second})
	s.Eventually(brief.Writes).Should(HaveExactElements(oneTouch))
	s.Expect(patient.Writes()).To(BeEmpty())
}

func TestHealerRetriesAFailedWrite(t *testing.T) {
	s := newSite(t)
	instance := s.staleInstance(s.startOperator(), s.deployment("cluster", installed))
	h := s.startHealer(&wire{before: first(2, http.MethodPatch, "/clusterdeployments/cluster", unavailable)}, defaults)

	s.awaitProvisioned(instance, completed)
	s.Eventually(h.metrics).Should(Equal(series{"touches_total error": 2, "touches_total success": 1, "healed_total": 1}))
	s.Eventually(s.events).WithArguments(instance).Should(ContainElement("Warning TouchFailed"))
}

func TestHealerDoesNotMarkADeploymentThatChangedOwnerUnderIt(t *testing.T) {
	s := newSite(t)
	s.instance("site", validated)
	deployment := s.deployment("cluster", installed)
	relabel := func() int { s.set(deployment.DeepCopy(), ownedBy(s.namespace+"_other")); return 0 }
	h := s.startHealer(&wire{before: first(1, http.MethodPatch, "/clusterdeployments/cluster", relabel)}, defaults)

	s.Eventually(h.Logs).Should(ContainElement(ContainSubstring("no ClusterDeployment is labelled for it")))
	s.Expect(h.metrics()).To(HaveKey("touches_total conflict"))
	s.refresh(deployment)
	s.Expect(deployment.Annotations).To(BeEmpty())
}

func TestHealerReadsPagesFromAServerThatCannotStreamLists(t *testing.T) {
	s := newSite(t)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		s.instance(name, validated)
		s.labelledDeployment(name, s.namespace+"_"+name, installed)
	}
	var continued atomic.Int32
	h := s.startHealer(&wire{before: func(req *http.Request) int {
		if req.URL.Query().Has("sendInitialEvents") {
			return http.StatusUnprocessableEntity
		}
		if req.URL.Query().Has("continue") {
			continued.Add(1)
		}
		return shortPages(req)
	}}, defaults)

	s.Eventually(h.Writes).Should(HaveLen(len(names)))
	s.Expect(continued.Load()).To(BeEquivalentTo(2), "a second page of each kind")
}

func TestHealerWatchesAllNamespacesUnderAClusterRole(t *testing.T) {
	s := newSite(t)
	s.instance("site", validated)
	s.deployment("cluster", installed)
	name, rules := metav1.ObjectMeta{Name: s.namespace}, provisionstatus.HealerRules()
	s.createClusterScoped(&rbacv1.ClusterRole{ObjectMeta: name, Rules: rules})
	s.createClusterScoped(&rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}},
	})
	w := &wire{before: s.confineWrites}

	s.manage(w.attach(s.impersonate(name.Name, metav1.NamespaceAll, rules[0])), nil, func(mgr manager.Manager) error {
		return provisionstatus.AddHealer(mgr, provisionstatus.HealerOptions{GracePeriod: -1})
	})
	s.Eventually(w.Writes).Should(HaveExactElements(oneTouch))
}

func TestHealingAHubWithoutSiteConfigIsANoMatchError(t *testing.T) {
	g := newGomega(t)
	// Every fleet has the CRDs, so this hub is a server whose discovery lists no group.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/api" && req.URL.Path != "/apis" {
			http.NotFound(w, req)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	hub := &rest.Config{Host: server.URL}

	mgr, err := manager.New(hub, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(provisionstatus.AddHealer(mgr, defaults)).To(MatchError(meta.IsNoMatchError, "IsNoMatchError"))
	_, err = provisionstatus.Heal(t.Context(), hub, provisionstatus.HealOptions{})
	g.Expect(err).To(MatchError(meta.IsNoMatchError, "IsNoMatchError"))
}
