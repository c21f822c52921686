package pipelinenotonspoke

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/outcome"
)

var _ = Describe("A run whose claim is already on the spokes, as the reporter tried,", spec.For(bug), func() {
	It("still fails with CouldntGetPipeline", spec.Reproduce, func(ctx SpecContext) {
		t := newScenario(ctx, withoutFix)
		_, result := submitWithOnSpokes(ctx, t, "claim")
		expectTicketsMessage(t, result)
	})

	It("succeeds on that very claim", spec.Fix, func(ctx SpecContext) {
		t := newScenario(ctx, spec.FixesOn())
		before, result := submitWithOnSpokes(ctx, t, "claim")
		expectSuccess(result)

		winner, _ := t.Executor(result)
		claim := spec.Get(ctx, winner, &corev1.PersistentVolumeClaim{ObjectMeta: t.Named("shared-pvc")})
		Expect(claim.UID).To(Equal(before[winner].GetUID()))
		Expect(claim.Status.Phase).To(Equal(corev1.ClaimBound))
		Expect(claim.Labels).To(BeEmpty())
		Expect(claim.OwnerReferences).To(BeEmpty())
	})
})

var _ = Describe("A run whose Pipeline alone is on the spokes", spec.For(bug), func() {
	It("shows the second failure: its pods cannot be scheduled without the claim", spec.Reproduce, func(ctx SpecContext) {
		t := newScenario(ctx, withoutFix)
		_, result := submitWithOnSpokes(ctx, t, "pipeline")
		Expect(result.Reason).To(Equal(outcome.Stuck), "the run ended with %s", result.Detail())

		winner, _ := t.Executor(result)
		Eventually(ctx, func(ctx context.Context) ([]corev1.Pod, error) {
			return outcome.PodsOf(ctx, winner.Client, client.ObjectKey{Namespace: t.Name, Name: "buildah-run"})
		}).Should(ContainElement(HaveField("Status.Conditions", ContainElement(And(
			HaveField("Reason", corev1.PodReasonUnschedulable),
			HaveField("Message", ContainSubstring(`persistentvolumeclaim "shared-pvc" not found`)))))))
	})

	It("succeeds, and leaves the spoke's Pipeline as it was", spec.Fix, func(ctx SpecContext) {
		t := newScenario(ctx, spec.FixesOn())
		before, result := submitWithOnSpokes(ctx, t, "pipeline")
		expectSuccess(result)

		winner, _ := t.Executor(result)
		pipeline := spec.Get(ctx, winner, &tektonv1.Pipeline{ObjectMeta: t.Named("buildah-pipeline")})
		Expect(pipeline.ResourceVersion).To(Equal(before[winner].GetResourceVersion()))
	})
})

var _ = Describe("A run of a Pipeline on the hub, with no claim at all,", spec.For(bug), func() {
	submit := func(ctx context.Context, t scenario) outcome.Outcome {
		t.installSharedTasks(ctx)
		_, result := t.Submit(ctx, t.Hub, "pipeline", "run-without-claim")
		return result
	}

	It("fails with CouldntGetPipeline", spec.Reproduce, func(ctx SpecContext) {
		t := newScenario(ctx, withoutFix)
		expectTicketsMessage(t, submit(ctx, t))
	})

	It("succeeds", spec.Fix, func(ctx SpecContext) {
		expectSuccess(submit(ctx, newScenario(ctx, spec.FixesOn())))
	})
})

// submitWithOnSpokes runs the ticket's scenario with one of its fixtures already on both spokes, and returns those objects.
func submitWithOnSpokes(ctx context.Context, t scenario, fixture string) (map[*spec.Cluster]client.Object, outcome.Outcome) {
	GinkgoHelper()
	t.installSharedTasks(ctx)
	before := map[*spec.Cluster]client.Object{}
	for _, spoke := range t.Spokes {
		before[spoke] = t.Create(ctx, spoke, fixture)[0]
	}
	_, result := t.Submit(ctx, t.Hub, "pipeline", "claim", "run")
	return before, result
}
