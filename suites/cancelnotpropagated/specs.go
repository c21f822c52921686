package cancelnotpropagated

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"

	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

const running, queued = false, true

var _ = DescribeTableSubtree("A running run that is set on the hub", spec.For(bug),
	func(how string) {
		It("goes on, and succeeds", spec.Reproduce, func(ctx SpecContext) {
			s := newScenario(ctx, false, running, nil)
			s.cancel(ctx, s.Hub, how)
			Expect(s.Findings(ctx)).To(team.BeDiagnosedAs("PipelineRun", "it is not cancelled on spoke-1"))

			Expect(s.finish(ctx).String()).To(Equal("Succeeded on spoke-1"))
			Expect(spec.Get(ctx, s.Hub, s.run).Status.ChildReferences).To(HaveLen(2))
			Expect(s.Findings(ctx)).To(ConsistOf(HaveField("Evidence", ContainElement("it ended with Succeeded"))))
		})

		It("starts no further task, and ends Cancelled", spec.Fix, func(ctx SpecContext) {
			s := newScenario(ctx, spec.FixesOn(), running, nil)
			s.cancel(ctx, s.Hub, how)
			s.failIfIgnored(ctx)
			if how == tektonv1.PipelineRunSpecStatusStoppedRunFinally {
				By("letting the first task finish, as this kind of cancel does")
				Eventually(ctx, s.spoke.Object(s.run)).Should(HaveField("Object.Spec.Status", BeEquivalentTo(how)))
				s.finish(ctx)
			}
			s.expectCancelled(ctx)
		})
	},
	Entry("to Cancelled", spec.Headline, tektonv1.PipelineRunSpecStatusCancelled),
	Entry("to StoppedRunFinally", tektonv1.PipelineRunSpecStatusStoppedRunFinally),
)

var _ = Describe("A run that is cancelled on the hub while it waits for quota", spec.For(bug), func() {
	It("is sent to a spoke all the same, and succeeds", spec.Reproduce, func(ctx SpecContext) {
		s := newScenario(ctx, false, queued, nil)
		s.cancel(ctx, s.Hub, tektonv1.PipelineRunSpecStatusCancelled)
		Expect(s.finish(ctx).String()).To(Equal("Succeeded on spoke-1"))
	})

	endsOnTheHub := func(ctx SpecContext, in *faults.Injector) string {
		s := newScenario(ctx, spec.FixesOn(), queued, in)
		workload := s.Reach(ctx, s.run, team.ShortOfQuota).Workload
		s.cancel(ctx, s.Hub, tektonv1.PipelineRunSpecStatusCancelled)
		s.failIfIgnored(ctx)
		result := s.expectCancelled(ctx)
		Eventually(ctx, s.spoke.Object(workload)).Should(spec.BeGone())
		Expect(in.Wait(ctx)).To(Succeed())
		return result.Detail()
	}
	It("ends Cancelled on the hub, and leaves the spokes' queues", spec.Fix, func(ctx SpecContext) { endsOnTheHub(ctx, nil) })
	spec.UnderFaults(endsOnTheHub)
})

var _ = Describe("A running run that is cancelled on the hub", spec.For(bug), func() {
	spec.UnderFaults(func(ctx SpecContext, in *faults.Injector) string {
		s := newScenario(ctx, spec.FixesOn(), running, in)
		s.cancel(ctx, s.Hub, tektonv1.PipelineRunSpecStatusCancelled)
		s.failIfIgnored(ctx)
		result := s.expectCancelled(ctx)
		Expect(in.Wait(ctx)).To(Succeed())
		return result.String()
	})
})

var _ = Describe("A running run", spec.For(bug), func() {
	spec.WithAndWithoutFix("goes from its spoke when it is deleted on the hub", func(ctx SpecContext, fix bool) {
		s := newScenario(ctx, fix, running, nil)
		Expect(s.Findings(ctx)).To(BeEmpty())
		Expect(s.Hub.Client.Delete(ctx, s.run)).To(Succeed())
		Eventually(ctx, s.spoke.Object(s.run)).Should(spec.BeGone())
	})
})
