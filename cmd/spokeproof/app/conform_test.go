package app

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/framework/fixes/runname"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

// conformReport is what a program that reads the report relies on.
type conformReport struct {
	APIVersion, Kind string
	Implementation   struct {
		Name, Version, DestroyProgram string
		Settings                      []string
	}
	Components []struct{ Name, Version string }
	Results    []struct {
		Bug, Verdict, Reason string
		Evidence             []string
	}
}

// judge runs conform, and expects one result with that verdict, and a reason that holds the text.
func (u user) judge(verdict, reason string, args ...string) conformReport {
	u.t.Helper()
	status := map[string]int{"not-affected": 0, "affected": 1, "inconclusive": 2}[verdict]
	output, progress := u.run(status, append([]string{"conform", "-o", "json"}, args...)...)
	var report conformReport
	check(u.t, json.Unmarshal([]byte(output), &report))
	NewWithT(u.t).Expect(report.Results).To(HaveExactElements(And(HaveField("Verdict", verdict), HaveField("Reason", ContainSubstring(reason)))), progress)
	return report
}

// inventory returns every object of the fleet, without what changes by itself.
func inventory(t *testing.T, f *fleet.Fleet) (objects []string) {
	t.Helper()
	for _, cluster := range f.Clusters() {
		server, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
		check(t, err)
		groups, err := server.ServerPreferredResources()
		check(t, err)
		for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create"}}, groups) {
			for _, resource := range group.APIResources {
				if resource.Kind == "Lease" || resource.Kind == "Event" {
					continue
				}
				list := &unstructured.UnstructuredList{}
				list.SetGroupVersionKind(schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind+"List"))
				check(t, cluster.Client.List(t.Context(), list))
				for _, object := range list.Items {
					object.SetResourceVersion("")
					object.SetManagedFields(nil)
					delete(object.Object, "status")
					content, err := object.MarshalJSON()
					check(t, err)
					objects = append(objects, fmt.Sprintf("%s %s %s/%s %x", cluster.Name, resource.Kind, object.GetNamespace(), object.GetName(), sha256.Sum256(content)))
				}
			}
		}
	}
	return objects
}

func TestConform(t *testing.T) {
	t.Parallel()
	owner := newUser(t, catalog.Needs{Pipelines: true})
	up := []string{"up", "--provider=local", "--no-standins=siteconfig,hive", "-o", "json"}
	access, _ := owner.run(0, up...)
	f := owner.onlyFleet()
	as := func(t *testing.T) user { return user{t: t, cache: owner.cache} }
	onHub := func(args ...string) []string { return append(args, "--kubeconfig", f.Kubeconfig(), "--hub=hub") }
	onFleet := func(args ...string) []string { return append(onHub(args...), "--spoke=spoke-1", "--spoke=spoke-2") }

	t.Run("up prints the fleet, and the same one again", func(t *testing.T) {
		again, _ := as(t).run(0, up...)
		want := fmt.Sprintf(`{"kubeconfig": %q, "contexts": ["hub", "spoke-1", "spoke-2"]}`, f.Kubeconfig())
		NewWithT(t).Expect([]string{access, again}).To(HaveEach(MatchJSON(want)))
	})

	t.Run("faulty implementations are affected, and their clusters are left as they were", func(t *testing.T) {
		g := NewWithT(t)
		runOperator(t, f.Hub, false)
		before := inventory(t, f)

		_, asked := as(t).run(2, onFleet("conform", "--queue=pipelines")...)
		g.Expect(asked).To(And(ContainSubstring("  ClusterInstance spokeproof-conform-"), ContainSubstring("on spoke-2\n"), ContainSubstring("give --yes")))
		g.Expect(inventory(t, f)).To(ConsistOf(before))

		cmd := as(t).command(onFleet("conform", "--queue=pipelines/pipelines", "--grace-period=1s", "--implementation=acme", "-o", "yaml")...)
		cmd.Stdin = strings.NewReader("y\n")
		output, _ := cmd.Output()
		var report conformReport
		check(t, yaml.Unmarshal(output, &report))
		g.Expect(cmd.ProcessState.ExitCode()).To(Equal(1))
		g.Expect(report).To(And(HaveField("APIVersion", "spokeproof.dev/v1"), HaveField("Kind", "ConformanceReport"),
			HaveField("Implementation.Name", "acme"), HaveField("Components", ContainElement(HaveField("Name", "kubernetes")))))
		g.Expect(report.Results).To(HaveLen(len(catalog.All())))
		g.Expect(report.Results[7:]).To(HaveEach(And(HaveField("Verdict", "inconclusive"), HaveField("Reason", ContainSubstring("--allow-disruptive")))))
		g.Expect(report.Results[:7]).To(HaveExactElements(
			And(HaveField("Verdict", "affected"), HaveField("Evidence", ContainElement(ContainSubstring("CouldntGetPipeline on spoke-")))),
			And(HaveField("Verdict", "inconclusive"), HaveField("Reason", ContainSubstring("--destroy-command"))),
			And(HaveField("Verdict", "affected"), HaveField("Evidence", ContainElement(ContainSubstring("no Provisioned condition")))),
			And(HaveField("Verdict", "affected"), HaveField("Reason", ContainSubstring("was cancelled on the hub went on"))),
			And(HaveField("Verdict", "affected"), HaveField("Reason", ContainSubstring("46 characters stalls"))),
			And(HaveField("Verdict", "affected"), HaveField("Reason", ContainSubstring("no spoke has stalls"))),
			And(HaveField("Verdict", "affected"), HaveField("Reason", ContainSubstring("taken on the spokes stalls"))),
		))
		g.Expect(inventory(t, f)).To(ConsistOf(before))

		interrupted := as(t).command(onHub("conform", "ACM-30743", "--yes", "--grace-period=1h")...)
		progress, err := interrupted.StderrPipe()
		check(t, err, interrupted.Start())
		for lines := bufio.NewScanner(progress); lines.Scan(); {
			if strings.Contains(lines.Text(), "control held") {
				check(t, interrupted.Process.Signal(os.Interrupt))
			}
		}
		g.Expect(interrupted.Wait()).To(MatchError("exit status 2"))
		g.Expect(inventory(t, f)).To(ConsistOf(before))
	})

	t.Run("the profile", func(t *testing.T) { testProfile(t, as(t), f, onFleet) })

	t.Run("queueing", func(t *testing.T) { testQueueing(t, f) })

	t.Run("no wrong all-clear on", func(t *testing.T) {
		for name, try := range oddStacks {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				try(t, oddStack{user: as(t), Fleet: f, id: rand.String(8)})
			})
		}
	})

	// A hub has one SiteConfig operator, so these take turns. The others run beside them.
	t.Run("stale-provision-status", func(t *testing.T) {
		t.Parallel()
		t.Run("no operator", func(t *testing.T) {
			as(t).judge("inconclusive", "is the SiteConfig operator running?", onHub("ACM-30743", "--yes", "--timeout=3s")...)
		})
		t.Run("fixed mapping", func(t *testing.T) {
			runOperator(t, f.Hub, true)
			as(t).judge("not-affected", "gets its provision status", onHub("ACM-30743", "--yes")...)
		})
		t.Run("a tester who cannot see a restart", func(t *testing.T) {
			runOperator(t, f.Hub, true)
			kubeconfig := asTester(t, f, "", "hive.openshift.io", "siteconfig.open-cluster-management.io")
			as(t).judge("inconclusive", `cannot list resource "leases"`, "ACM-30743", "--yes", "--hub=hub", "--kubeconfig", kubeconfig)
		})
		t.Run("an all-clear does not cover for bugs with no verdict", func(t *testing.T) {
			runOperator(t, f.Hub, true)
			report, _ := as(t).run(2, onFleet("conform", "--yes", "--queue=absent")...)
			NewWithT(t).Expect(report).To(And(ContainSubstring("stale-provision-status: not-affected"), ContainSubstring("long-run-name: inconclusive")))
		})
		t.Run("healer", func(t *testing.T) {
			runOperator(t, f.Hub, false)
			runController(t, f, append(strings.Fields(healerOnly), "--healer-grace-period=1ms")...)
			as(t).judge("not-affected", "gets its provision status", onHub("ACM-30743", "--yes")...)
		})
	})

	t.Run("the MultiKueue bugs", func(t *testing.T) {
		t.Parallel()
		const bug = "pipeline-not-on-spoke"
		as(t).judge("inconclusive", "reading the queue on hub", onFleet(bug, "--yes", "--queue=absent")...)

		team, err := tenant.Create(t.Context(), f, tenant.Options{Name: "checked", CheckController: pipelinedeps.DefaultControllerName})
		check(t, err)
		as(t).judge("inconclusive", "waiting for LocalQueue", onFleet(bug, "--yes", "--queue=checked", "--timeout=3s")...)

		runController(t, f, "--healer=false")
		check(t, team.WaitActive(t.Context()))
		check(t, runname.Install(t.Context(), f.Hub.Client, runname.Options{}))
		for bug, reason := range map[string]string{
			bug:                     "succeeded on spoke-",
			"cancel-not-propagated": "ended with Cancelled",
			"long-run-name":         "is refused",
			"spoke-not-prepared":    "the hub says why",
			"run-name-collision":    "the hub says why",
		} {
			t.Run(bug, func(t *testing.T) {
				t.Parallel()
				as(t).judge("inconclusive", "nothing to judge", onHub(bug, "--yes")...)
				as(t).judge("not-affected", reason, onFleet(bug, "--yes", "--queue=checked")...)
			})
		}
	})

	t.Run("our own fleet", func(t *testing.T) {
		t.Parallel()
		as(t).judge("affected", "CouldntGetPipeline", "pipeline-not-on-spoke")
		for behaviour, want := range map[string][2]string{
			"faulty": {"affected", "leaves its volume behind"},
			"fixed":  {"not-affected", "removes its claim and its DataVolume"},
			"idle":   {"inconclusive", "did not delete HostedCluster"},
			"broken": {"inconclusive", "exit status 3"},
			"greedy": {"inconclusive", "a control failed"},
		} {
			t.Run(behaviour, func(t *testing.T) {
				t.Parallel()
				report := as(t).judge(want[0], want[1], "OCPBUGS-28763", "--destroy-command", destroyCommand(t, behaviour))
				NewWithT(t).Expect(report.Implementation.DestroyProgram).To(Equal("app.test"))
			})
		}
	})
}
