package pipelinenotonspoke

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

var _ = Describe("A run of a Pipeline and a claim that are on the hub", spec.For(bug), spec.Headline, func() {
	It("fails on the spoke although Kueue reports the Workload admitted and finished", spec.Reproduce, func(ctx SpecContext) {
		t := newScenario(ctx, withoutFix)
		t.installSharedTasks(ctx)

		run, result := t.Submit(ctx, t.Hub, "pipeline", "claim", "run")

		expectTicketsMessage(t, result)
		Eventually(ctx, t.Hub.Object(t.workloadOf(ctx, run))).Should(And(
			spec.HaveCondition(kueue.WorkloadAdmitted, metav1.ConditionTrue, ""),
			spec.HaveCondition(kueue.WorkloadFinished, metav1.ConditionTrue, kueue.WorkloadFinishedReasonFailed)))

		By("showing that the run did reach a spoke, which then lost its copy")
		winner, _ := t.Executor(result)
		Eventually(ctx, winner.History).WithArguments(run).ShouldNot(BeEmpty())
		Eventually(ctx, winner.Object(run)).Should(spec.BeGone())

		By("diagnosing it")
		Expect(t.Findings(ctx)).To(team.BeDiagnosedAs("PipelineRun", winner.Name+" lacks PersistentVolumeClaim"))
		Expect(t.preflightProblems(ctx, run, winner)).To(ConsistOf(HavePrefix("Pipeline "), HavePrefix("PersistentVolumeClaim ")))
	})

	It("succeeds on the spoke, which keeps only the claim", spec.Fix, func(ctx SpecContext) {
		t := newScenario(ctx, spec.FixesOn())
		t.installSharedTasks(ctx)

		run, result := t.Submit(ctx, t.Hub, "pipeline", "claim", "run")

		expectSuccess(result)
		Expect(run.Status.ChildReferences).To(HaveLen(2))
		Eventually(ctx, t.Hub.Object(t.workloadOf(ctx, run))).Should(
			spec.HaveCondition(kueue.WorkloadFinished, metav1.ConditionTrue, kueue.WorkloadFinishedReasonSucceeded))

		winner, loser := t.Executor(result)
		pipeline, claim := &tektonv1.Pipeline{ObjectMeta: t.Named("buildah-pipeline")}, &corev1.PersistentVolumeClaim{ObjectMeta: t.Named("shared-pvc")}
		Eventually(ctx, winner.Object(pipeline)).Should(spec.BeGone())
		Eventually(ctx, loser.Object(pipeline)).Should(spec.BeGone())
		Expect(spec.Get(ctx, winner, claim).Status.Phase).To(Equal(corev1.ClaimBound))
		Expect(loser.Object(claim)(ctx)).To(spec.BeGone())

		By("diagnosing nothing until the hub's claim is gone")
		Expect(t.Findings(ctx)).To(BeEmpty())
		Expect(t.preflightProblems(ctx, run, loser)).To(BeEmpty())
		Expect(t.Hub.Client.Delete(ctx, claim)).To(Succeed())
		Eventually(ctx, t.Hub.Object(claim)).Should(spec.BeGone())
		Expect(t.Findings(ctx)).To(team.BeDiagnosedAs("PersistentVolumeClaim", "no hub"))
	})
})

// expectTicketsMessage expects the failure that the ticket quotes, to the letter but for the namespace.
func expectTicketsMessage(t scenario, result outcome.Outcome) {
	GinkgoHelper()
	Expect(result.Reason).To(Equal("CouldntGetPipeline"), "the run ended with %s", result.Detail())
	Expect(result.Message).To(Equal(fmt.Sprintf("Error retrieving pipeline for pipelinerun %s/buildah-run: "+
		"error when getting Pipeline for PipelineRun buildah-run: tekton client cannot get pipeline buildah-pipeline "+
		`from local cluster: pipelines.tekton.dev "buildah-pipeline" not found`, t.Name)))
}
