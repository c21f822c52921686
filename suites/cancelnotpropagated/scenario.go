// Package cancelnotpropagated holds the specs of cancel-not-propagated: a cancel on the hub never reaches the spoke.
package cancelnotpropagated

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/internal/tenant"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

var bug = catalog.CancelNotPropagated()

// scenario is a run on the hub whose first task waits for a gate.
type scenario struct {
	*team.Team
	run   *tektonv1.PipelineRun
	spoke *spec.Cluster
}

// newScenario submits the run. Only the first spoke can take it, and with queued, not until it is opened.
func newScenario(ctx context.Context, fix, queued bool, in *faults.Injector) scenario {
	GinkgoHelper()
	options := team.Options{Bug: bug, Fix: team.FixIf(fix, controller.Cancellation), Faults: in, Options: tenant.Options{Full: []string{"spoke-2"}}}
	if queued {
		options.Full = append(options.Full, "spoke-1")
	}
	t := team.New(ctx, options)
	s := scenario{Team: t, run: &tektonv1.PipelineRun{ObjectMeta: t.Named(t.Create(ctx, t.Hub, "run")[0].GetName())}, spoke: t.Spokes[0]}
	if queued {
		t.Reach(ctx, s.run, team.ShortOfQuota)
	} else {
		Expect(t.Await(ctx, t.Hub, s.run).String()).To(Equal(outcome.Stuck + " on spoke-1"))
		Eventually(ctx, t.Hub.Object(s.run)).Should(spec.HaveCondition("Succeeded", metav1.ConditionUnknown, "Running"))
	}
	return s
}

func (s scenario) cancel(ctx context.Context, cluster *spec.Cluster, how string) {
	GinkgoHelper()
	By("setting spec.status to " + how + " on " + cluster.Name)
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"status":%q}}`, how))
	Expect(cluster.Client.Patch(ctx, s.run.DeepCopy(), patch)).To(Succeed())
}

// finish lets the run go on, and returns its end on the hub.
func (s scenario) finish(ctx context.Context) outcome.Outcome {
	GinkgoHelper()
	s.Open(ctx, s.spoke)
	s.Create(ctx, s.spoke, "gate")
	return s.AwaitEnd(ctx, s.run)
}

// failIfIgnored ends a fix spec that has left its fix out.
func (s scenario) failIfIgnored(ctx context.Context) {
	GinkgoHelper()
	if !spec.FixesOn() {
		result := s.finish(ctx)
		Expect(result.Succeeded).To(BeTrue(), "the run ended with %s", result.Detail())
		spec.BugShows("the cancelled run ended with " + result.Detail())
	}
}

// expectCancelled is the expected result: the run ends so on the hub, and its second task never ran.
func (s scenario) expectCancelled(ctx context.Context) outcome.Outcome {
	GinkgoHelper()
	result := s.AwaitEnd(ctx, s.run)
	Expect(result.Reason).To(Equal("Cancelled"), "the run ended with %s", result.Detail())
	Expect(spec.Get(ctx, s.Hub, s.run).Status.ChildReferences).NotTo(ContainElement(HaveField("PipelineTaskName", "deploy")))
	Expect(s.Findings(ctx)).To(BeEmpty())
	return result
}
