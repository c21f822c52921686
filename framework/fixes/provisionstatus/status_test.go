package provisionstatus_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

func (s *site) sync(deployments ...*hive.ClusterDeployment) (writes []string) {
	s.t.Helper()
	w := &wire{}
	for _, deployment := range deployments {
		s.Expect(provisionstatus.SyncStatus(s.t.Context(), s.clientThrough(w), deployment)).To(Succeed())
	}
	return w.Writes()
}

func TestSyncStatusReportsEachStateOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		states []string
		want   string
	}{
		"new":                             {nil, waiting},
		"installing":                      {[]string{installing}, inProgress},
		"installed":                       {[]string{installed}, completed},
		"failed":                          {[]string{installFailed}, failed},
		"restored with no conditions":     {[]string{restoredBare}, completedBare},
		"restored with stale conditions":  {[]string{installing, restoredBare}, completedBare},
		"restored with a stale failure":   {[]string{installFailed, restoredBare}, completedBare},
		"not all conditions reported yet": {[]string{`{status: {conditions: [{type: ClusterInstallStopped, status: "False"}]}}`}, waiting},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			instance, deployment := s.instance("site"), s.deployment("cluster", tc.states...)

			s.Expect(s.sync(deployment, deployment)).To(HaveExactElements("PATCH clusterinstances/site/status"))
			s.Expect(s.provisioned(instance)).To(Equal(tc.want))
			s.Expect(instance.Status.ClusterDeploymentRef).To(HaveField("Name", "cluster"))
			s.Expect(instance.Status.DeploymentConditions).To(HaveLen(4))
		})
	}
}

func TestSyncStatusKeepsTheLastStateWhenTheDeploymentLosesItsConditions(t *testing.T) {
	s := newSite(t)
	instance, deployment := s.instance("site"), s.deployment("cluster", installing)
	s.sync(deployment)
	s.set(deployment, `{status: {conditions: null}}`)
	s.sync(deployment)
	s.Expect(s.provisioned(instance)).To(Equal(inProgress))
}

// In ACM-14385 each reconciliation moved a probe time, and that write caused the next.
func TestSyncStatusDoesNotWriteForAProbeTime(t *testing.T) {
	s := newSite(t)
	s.instance("site", `{status: {clusterDeploymentRef: {name: cluster},
    conditions: [{type: Provisioned, status: "Unknown", reason: Unknown, message: "Waiting for provisioning to start", lastTransitionTime: "2020-01-01T00:00:00Z"}],
    deploymentConditions: [
      {type: ClusterInstallRequirementsMet, status: "True", lastProbeTime: "2020-01-01T00:00:00Z"},
      {type: ClusterInstallCompleted, status: Unknown, reason: Unknown, message: Unknown, lastProbeTime: "2020-01-01T00:00:00Z"},
      {type: ClusterInstallFailed, status: Unknown, reason: Unknown, message: Unknown, lastProbeTime: "2020-01-01T00:00:00Z"},
      {type: ClusterInstallStopped, status: Unknown, reason: Unknown, message: Unknown, lastProbeTime: "2020-01-01T00:00:00Z"}]}}`)
	deployment := s.deployment("cluster",
		`{status: {conditions: [{type: ClusterInstallRequirementsMet, status: "True", lastProbeTime: "2021-01-01T00:00:00Z"}]}}`)
	s.Expect(s.sync(deployment)).To(BeEmpty())
}

func TestSyncStatusClearsAMirroredMessage(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site")
	deployment := s.deployment("cluster", `{status: {conditions: [{type: ClusterInstallFailed, status: "True", reason: Boot, message: timed out}]}}`)
	s.sync(deployment)
	s.set(deployment, installing)

	s.Expect(s.sync(deployment, deployment)).To(HaveLen(1))
	s.refresh(instance)
	s.Expect(hive.FindCondition(instance.Status.DeploymentConditions, hive.ClusterInstallFailed)).To(
		And(HaveField("Status", BeEquivalentTo("False")), HaveField("Reason", ""), HaveField("Message", "")))
}

func TestSyncStatusRefusesABadLabel(t *testing.T) {
	s := newSite(t)
	s.instance("site")
	for name, label := range map[string]string{
		"no-separator": "site", "two-separators": s.namespace + "_site_x", "other-namespace": "default_site",
	} {
		w := &wire{}
		err := provisionstatus.SyncStatus(t.Context(), s.clientThrough(w), s.labelledDeployment(name, label, installed))
		s.Expect(err).To(And(MatchError(reconcile.TerminalError(nil)), MatchError(ContainSubstring(name))))
		s.Expect(w.Writes()).To(BeEmpty())
	}
}

func TestSyncStatusIgnoresADeploymentWithNoOwner(t *testing.T) {
	s := newSite(t)
	s.instance("site")
	s.Expect(s.sync(s.labelledDeployment("cluster", "", installed), s.labelledDeployment("early", s.namespace+"_absent", installed))).To(BeEmpty())
}

func TestSyncStatusLetsOneOfSeveralDeploymentsReport(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site")
	extra, named := s.deployment("a-leftover", installFailed), s.deployment("cluster", installed)

	s.Expect(s.sync(extra, named, extra, named)).To(HaveLen(1))
	s.Expect(s.provisioned(instance)).To(Equal(completed))

	s.startDeleting(named)
	s.Expect(s.sync(named, extra, named)).To(HaveLen(1))
	s.Expect(s.provisioned(instance)).To(Equal(failed))
	s.Expect(instance.Status.ClusterDeploymentRef).To(HaveField("Name", "a-leftover"))
}

func TestSyncStatusReportsOnAPausedInstance(t *testing.T) {
	s := newSite(t)
	instance := s.instance("site", paused)
	s.sync(s.deployment("cluster", installed))
	s.Expect(s.provisioned(instance)).To(Equal(completed))
}

func TestSyncStatusLeavesADeletingInstance(t *testing.T) {
	s := newSite(t)
	s.startDeleting(s.instance("site"))
	s.Expect(s.sync(s.deployment("cluster", installed))).To(BeEmpty())
}

func TestSyncStatusKeepsAConditionWrittenBetweenItsReadAndItsWrite(t *testing.T) {
	s := newSite(t)
	instance, deployment := s.instance("site"), s.deployment("cluster", installed)
	w := &wire{before: first(1, http.MethodPatch, "/status", func() int { s.set(instance, validated); return 0 })}

	s.Expect(provisionstatus.SyncStatus(t.Context(), s.clientThrough(w), deployment)).To(Succeed())
	s.Expect(s.provisioned(instance)).To(Equal(completed))
	s.Expect(instance.Status.Conditions).To(ContainElement(HaveField("Type", "ClusterInstanceValidated")))
}

func TestSyncStatusReturnsLookupErrorsForARetry(t *testing.T) {
	s := newSite(t)
	s.instance("site")
	deployment := s.deployment("cluster", installed)
	for _, lookup := range []string{"/clusterinstances/site", "/clusterdeployments"} {
		w := &wire{before: first(1, http.MethodGet, lookup, unavailable)}
		err := provisionstatus.SyncStatus(t.Context(), s.clientThrough(w), deployment)
		s.Expect(err).To(And(HaveOccurred(), Not(MatchError(reconcile.TerminalError(nil)))), lookup)
	}
}

func TestSyncStatusWaitsOutAReinstall(t *testing.T) {
	s := newSite(t)
	instance, old := s.instance("site", reinstalling), s.deployment("cluster", installed)
	s.Expect(s.sync(old)).To(BeEmpty())

	s.Expect(s.hub.Client.Delete(t.Context(), old)).To(Succeed())
	s.set(instance, reinstalled)
	s.sync(s.deployment("cluster", installing))
	s.Expect(s.provisioned(instance)).To(Equal(inProgress))
}
