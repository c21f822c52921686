// Package runnamecollision holds the specs of run-name-collision: MultiKueue commits to a spoke on which the run's
// name is taken, and waits there.
package runnamecollision

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/internal/tenant"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

var bug = catalog.RunNameCollision()

const fact = "spoke-1 has admitted the Workload"

// submit sends a run named "build", after the first spoke has finished a run of its own. That spoke admits first,
// as the second has no quota until it is opened.
func submit(ctx context.Context, fix bool, in *faults.Injector, ownName string) (t *team.Team, run, own *tektonv1.PipelineRun) {
	GinkgoHelper()
	t = team.New(ctx, team.Options{Bug: bug, Fix: team.FixIf(fix, controller.PipelineDeps), Faults: in, Options: tenant.Options{Full: []string{"spoke-2"}}})
	own = t.Greet(ctx, t.Spokes[0], ownName)
	Expect(t.Await(ctx, t.Spokes[0], own).String()).To(Equal("Succeeded on spoke-1"))
	return t, t.Greet(ctx, t.Hub, "build"), own
}

var _ = Describe("A run whose name a finished run has on the spoke that admits it first", spec.For(bug), func() {
	It("waits there in silence, and loses the healthy spoke", spec.Reproduce, spec.Headline, func(ctx SpecContext) {
		t, run, _ := submit(ctx, false, nil, "build")
		workload := t.ExpectStall(ctx, run, outcome.Dispatch.Committed, fact).Workload
		Eventually(ctx, t.Spokes[1].History).WithArguments(workload).Should(ContainElement(HaveField("Type", watch.Deleted)))
	})

	goesElsewhere := func(ctx SpecContext, in *faults.Injector) string {
		t, run, own := submit(ctx, spec.FixesOn(), in, "build")
		t.FailIfStalled(ctx, run, outcome.Dispatch.Committed, fact)
		Eventually(ctx, func() string { return t.ExpectExplained(ctx, run, pipelinedeps.ReasonWaiting) }).Should(
			HavePrefix("spoke-1: the spoke already has another PipelineRun %s/build", t.Name))
		Expect(in.Wait(ctx)).To(Succeed())

		t.Open(ctx, t.Spokes[1])
		result := t.ExpectSuccess(ctx, run)
		Expect(result.Cluster).To(Equal("spoke-2"))
		Expect(spec.Get(ctx, t.Spokes[0], own).UID).To(Equal(own.UID))
		Expect(t.StallFindings(ctx)).To(BeEmpty())
		return result.String()
	}
	It("says why it waits, and succeeds on the healthy spoke", spec.Fix, spec.Headline, func(ctx SpecContext) { goesElsewhere(ctx, nil) })
	spec.UnderFaults(goesElsewhere)
})

var _ = Describe("A run whose spoke has a finished run of another name", spec.For(bug), func() {
	spec.WithAndWithoutFix("succeeds there", func(ctx SpecContext, fix bool) {
		t, run, _ := submit(ctx, fix, nil, "other")
		Expect(t.ExpectSuccess(ctx, run).Cluster).To(Equal("spoke-1"))
		Expect(t.StallFindings(ctx)).To(BeEmpty())
	})
})
