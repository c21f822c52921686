package controller_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/suite/fleettest"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

func TestInstalled(t *testing.T) {
	fleettest.Fleet(t)
	binary := build(t)
	for name, test := range map[string]func(*installation){
		"scoped, with its own credentials and every policy": scoped,
		"for every namespace, with the defaults":            unscoped,
		"with a spoke to prepare, and a run to cancel":      preparing,
		"with one fix's rule taken from its Role":           lacking,
		"with the dispatch guard alone":                     guarding,
		"with two replicas":                                 replicated,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newInstallation(t, binary))
		})
	}
}

func build(t testing.TB) string {
	binary := filepath.Join(t.TempDir(), "spokeproof")
	command := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "github.com/spokeproof/spokeproof/cmd/spokeproof")
	// As it is released. With the cgo that the race detector needs, every package would be compiled once more.
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := command.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", out)
	return binary
}

func (in *installation) ownCredentials() string {
	dir := in.t.TempDir()
	for _, spoke := range in.fleet.Spokes {
		in.Expect(os.WriteFile(filepath.Join(dir, spoke.Name), in.kubeconfig(spoke, in.home), 0o600)).To(Succeed())
	}
	return "--spoke-kubeconfig-dir=" + dir
}

func scoped(in *installation) {
	hub, allowed, other := in.fleet.Hub, in.fleet.Spokes[0], in.fleet.Spokes[1]
	library := fleettest.Namespace(in.t, in.fleet.Clusters()...)
	in.install("--namespace="+in.team, "--spoke-credentials=spokes", "--deadline=1ms", "--healer-grace-period=0",
		"--allow-secrets="+in.team+"/"+allowed.Name, "--copy-service-account="+in.team+"/bot", "--copy-definition="+library+"/*")
	in.apply(hub, strings.ReplaceAll(dependencies, "LIBRARY", library))
	in.leaveOldCopy(allowed)
	queues := in.queue()
	r := in.start(in.ownCredentials())
	in.Expect(queues.WaitActive(in.ctx)).To(Succeed())

	in.submit("held", kube.HoldAnnotation+`: "true"`, usesEverything)
	in.submit("blocked", "", needingSecret("unlabelled"))
	in.Eventually(in.outcome).WithArguments("held").Should(HavePrefix("Running"))
	in.submit("shares", "", usesEverything)
	in.Eventually(in.outcome).WithArguments("shares").Should(HavePrefix("Succeeded"))
	in.Eventually(in.outcome).WithArguments("blocked").Should(HavePrefix("DependenciesUnavailable"))
	in.Eventually(func() ([]coordinationv1.Lease, error) {
		var leases coordinationv1.LeaseList
		err := allowed.Client.List(in.ctx, &leases, client.InNamespace(library))
		return leases.Items, err
	}).Should(HaveLen(1))
	in.expectHealed()

	const copies = `spokeproof_pipelinedeps_copies_total\{action="%s",[^}]*kind="%s",spoke="spoke-1"\} 1`
	in.Eventually(in.fetch).WithArguments(r.metrics, "/metrics").Should(And(
		MatchRegexp(copies, "deleted", "ConfigMap"), MatchRegexp(copies, "shared", "Secret"), MatchRegexp(copies, "shared", "Task"),
		MatchRegexp(copies, "shared", "ServiceAccount"), MatchRegexp(copies, "created", "PersistentVolumeClaim"),
		MatchRegexp(`spokeproof_pipelinedeps_runs_failed_total\S+ 1`), ContainSubstring("spokeproof_provisionstatus_")))
	r.stop()
	for line := range bytes.Lines(r.log.Contents()) {
		in.Expect(json.Valid(line)).To(BeTrue(), "%s", line)
		in.Expect(string(line)).NotTo(Or(ContainSubstring("forbidden"), ContainSubstring("hush")))
	}

	for _, cluster := range in.fleet.Clusters() {
		in.Expect(in.can(cluster, "get configmaps "+in.team)).To(BeTrue())
		for _, action := range []string{
			"list secrets " + in.team, "get secrets " + library, "get secrets kueue-system", "get configmaps " + library,
			"delete persistentvolumeclaims " + in.team, "update configmaps " + in.team,
		} {
			in.Expect(in.can(cluster, action)).To(BeFalse(), "%s on %s", action, cluster.Name)
		}
	}
	in.Expect(in.can(other, "create secrets "+in.team)).To(BeFalse())
}

func (in *installation) expectHealed() {
	hub := in.fleet.Hub.Client
	instance := &siteconfig.ClusterInstance{
		ObjectMeta: metav1.ObjectMeta{Namespace: in.team, Name: "site"},
		Spec:       siteconfig.ClusterInstanceSpec{ClusterName: "site", PullSecretRef: corev1.LocalObjectReference{Name: "pull"}},
	}
	deployment := &hive.ClusterDeployment{ObjectMeta: instance.ObjectMeta, Spec: hive.ClusterDeploymentSpec{ClusterName: "site"}}
	deployment.Labels = map[string]string{siteconfig.OwnedByLabel: siteconfig.OwnedBy(instance)}
	in.Expect(hub.Create(in.ctx, deployment)).To(Succeed())
	in.Expect(hub.Create(in.ctx, instance)).To(Succeed())
	processed := `{"status":{"observedGeneration":1,"conditions":[
		{"type":"ClusterInstanceValidated","status":"True","reason":"Completed","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
	in.Expect(hub.Status().Patch(in.ctx, instance, client.RawPatch(types.MergePatchType, []byte(processed)))).To(Succeed())
	in.Eventually(func() (map[string]string, error) {
		err := hub.Get(in.ctx, client.ObjectKeyFromObject(deployment), deployment)
		return deployment.Annotations, err
	}).Should(HaveKey(provisionstatus.TouchedAnnotation))
}

func unscoped(in *installation) {
	// Kueue's Secrets are stood in for by ones whose identity has nothing but the printed roles.
	settings := []string{"--healer=false", "--kueue-namespace=" + in.home, "--spoke-service-account=" + in.home + "/kueue"}
	for _, spoke := range in.fleet.Spokes {
		var cluster kueue.MultiKueueCluster
		in.Expect(in.fleet.Hub.Client.Get(in.ctx, client.ObjectKey{Name: spoke.Name}, &cluster)).To(Succeed())
		name := cluster.Spec.ClusterSource.KubeConfig.Location
		in.Expect(spoke.Client.Create(in.ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: "kueue"}})).To(Succeed())
		in.Expect(in.fleet.Hub.Client.Create(in.ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: name},
			Data:       map[string][]byte{"kubeconfig": in.kubeconfig(spoke, "kueue")},
		})).To(Succeed())
		in.apply(spoke, `{apiVersion: v1, kind: Secret, metadata: {namespace: TEAM, name: login}}`)
		in.apply(spoke, `{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: TEAM, name: bot}}`)
		settings = append(settings, "--kubeconfig-secret="+name)
	}
	in.install(settings...)
	in.apply(in.fleet.Hub, strings.ReplaceAll(dependencies, "LIBRARY", in.team))
	queues := in.queue()
	r := in.start()
	in.Expect(queues.WaitActive(in.ctx)).To(Succeed())

	// Until the tenant roles are bound, a run meets what it would without the controller, and the log says why.
	for _, spoke := range in.fleet.Spokes {
		in.apply(spoke, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: TEAM, name: local}}`)
	}
	in.submit("unbound", "", strings.Replace(needingSecret("local"), "secretRef", "configMapRef", 1))
	in.Eventually(in.outcome).WithArguments("unbound").Should(HavePrefix("Succeeded"))
	in.Expect(string(r.log.Contents())).To(MatchRegexp(in.team + `/local .*-tenant`))
	for _, cluster := range in.fleet.Clusters() {
		role, account := in.home+"-spoke-tenant", "kueue"
		if cluster == in.fleet.Hub {
			role, account = in.home+"-tenant", in.home
		}
		in.apply(cluster, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: TEAM, name: spokeproof},
  roleRef: {kind: ClusterRole, name: `+role+`}, subjects: [{kind: ServiceAccount, namespace: `+in.home+`, name: `+account+`}]}`)
	}
	in.Eventually(in.can).WithArguments(in.fleet.Hub, "get configmaps "+in.team).Should(BeTrue())
	in.Expect(in.can(in.fleet.Hub, "get configmaps kube-system")).To(BeFalse())

	// A Secret that the controller may not see must not stop a run that worked without the controller.
	in.submit("run", "", usesEverything)
	in.Eventually(in.outcome).WithArguments("run").Should(HavePrefix("Succeeded"))
	var events corev1.EventList
	in.Expect(in.fleet.Hub.Client.List(in.ctx, &events, client.InNamespace(in.team))).To(Succeed())
	in.Expect(events.Items).To(ContainElement(And(HaveField("Reason", "DependencyNotChecked"), HaveField("Message", ContainSubstring("/login")))))
	in.Expect(in.can(in.fleet.Hub, "get secrets "+in.team)).To(BeFalse())
	in.Expect(in.can(in.fleet.Hub, "get secrets "+in.home)).To(BeFalse())
}

func preparing(in *installation) {
	hub := in.fleet.Hub
	in.team = fleettest.Namespace(in.t, hub)
	// With no --namespace, as a Role cannot be put in one that does not exist yet.
	in.install("--spoke-credentials=spokes", "--pipelinedeps=false", "--healer=false", "--prepare-namespace="+in.team)
	queues := in.tenant(tenant.Options{SpokesLack: "Namespace"})
	r := in.start(in.ownCredentials())
	in.Expect(queues.WaitActive(in.ctx)).To(Succeed())

	in.submit("held", kube.HoldAnnotation+`: "true"`, oneStep)
	in.Eventually(in.outcome).WithArguments("held").Should(HavePrefix("Running"))
	in.cancel("held", "Cancelled")
	in.Eventually(in.outcome).WithArguments("held").Should(HavePrefix("Cancelled"))
	r.stop()
	in.Expect(string(r.log.Contents())).NotTo(ContainSubstring("forbidden"))
}

func lacking(in *installation) {
	hub := in.fleet.Hub.Client
	in.install("--namespace="+in.team, "--spoke-credentials=spokes", "--healer-grace-period=0")
	role := &rbacv1.Role{}
	in.Expect(hub.Get(in.ctx, client.ObjectKey{Namespace: in.team, Name: in.home}, role)).To(Succeed())
	printed := slices.Clone(role.Rules)
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "clusterinstances") })
	in.Expect(hub.Update(in.ctx, role)).To(Succeed())
	in.Eventually(in.can).WithArguments(in.fleet.Hub, "get configmaps "+in.team).Should(BeTrue())

	// A second namespace has no Role at all, as when a tenant's namespace has been deleted.
	r := in.start(in.ownCredentials(), "--namespace=deleted")
	in.Eventually(in.fetch).WithArguments(r.metrics, "/metrics").Should(And(
		ContainSubstring(`spokeproof_fix_running{fix="healer"} 0`), ContainSubstring(`spokeproof_fix_missing_permissions{fix="healer"} 7`),
		ContainSubstring(`spokeproof_fix_running{fix="pipelinedeps"} 1`), ContainSubstring(`spokeproof_fix_missing_permissions{fix="runname"} 0`)))
	in.Eventually(r.log.Contents).Should(MatchRegexp(`The fix is off, as it lacks RBAC.*list clusterinstances.siteconfig.open-cluster-management.io in namespace ` + in.team))
	in.Expect(in.queue().WaitActive(in.ctx)).To(Succeed())
	in.submit("run", "", oneStep)
	in.Eventually(in.outcome).WithArguments("run").Should(HavePrefix("Succeeded"))

	role.Rules = printed
	in.Expect(hub.Update(in.ctx, role)).To(Succeed())
	in.expectHealed()
	in.Expect(in.fetch(r.metrics, "/metrics")).To(ContainSubstring(`spokeproof_fix_running{fix="healer"} 1`))
}

func replicated(in *installation) {
	in.install("--namespace="+in.team, "--spoke-credentials=spokes", "--healer=false")
	in.expectRestrictedPod()
	credentials := in.ownCredentials()
	working := MatchRegexp(`spokeproof_pipelinedeps_spoke_connected\{[^}]*spoke="spoke-1"\} 1`)
	first := in.start(credentials)
	in.Eventually(in.fetch).WithArguments(first.metrics, "/metrics").Should(working)

	second := in.start(credentials)
	in.Eventually(in.fetch).WithArguments(second.metrics, "/metrics").Should(MatchRegexp(`leader_election_master_status\S+ 0`))
	in.Expect(in.fetch(second.metrics, "/metrics")).NotTo(ContainSubstring("spokeproof_"))
	container := in.deployment.Spec.Template.Spec.Containers[0]
	for _, r := range []*replica{first, second} {
		in.Eventually(in.fetch).WithArguments(r.health, container.LivenessProbe.HTTPGet.Path).Should(Equal("ok"))
		in.Eventually(in.fetch).WithArguments(r.health, container.ReadinessProbe.HTTPGet.Path).Should(Equal("ok"))
	}

	first.stop()
	in.Eventually(in.fetch).WithArguments(second.metrics, "/metrics").Should(working)
	in.Expect(in.queue().WaitActive(in.ctx)).To(Succeed())
}

func (in *installation) expectRestrictedPod() {
	hub := in.fleet.Hub.Client
	enforce := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`))
	in.Expect(hub.Patch(in.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: in.home}}, enforce)).To(Succeed())
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: in.home, Name: "trial"}, Spec: in.deployment.Spec.Template.Spec}
	lax := pod.DeepCopy()
	lax.Spec.SecurityContext = nil
	in.Eventually(func() error { return hub.Create(in.ctx, lax.DeepCopy(), client.DryRunAll) }).Should(MatchError(ContainSubstring("violates PodSecurity")))
	in.Expect(hub.Create(in.ctx, pod, client.DryRunAll)).To(Succeed())
	in.Expect(pod.Spec.SecurityContext.RunAsUser).To(BeNil())
	in.Expect(pod.Spec.Containers[0].SecurityContext.RunAsUser).To(BeNil())
}
