package pipelinenotonspoke

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

var _ = Describe("A run that embeds its pipeline and names a Task on the hub", spec.For(bug), func() {
	It("fails with CouldntGetTask", spec.Reproduce, func(ctx SpecContext) {
		t := newScenario(ctx, withoutFix)
		_, result := t.Submit(ctx, t.Hub, "task", "run-task-ref")
		Expect(result.Reason).To(Equal("CouldntGetTask"), "the run ended with %s", result.Detail())
		Expect(result.Message).To(ContainSubstring(`tasks.tekton.dev "greet" not found`))
		Expect(t.Findings(ctx)).To(team.BeDiagnosedAs("PipelineRun", "the hub has Task "+t.Name+"/greet"))
	})

	It("succeeds", spec.Fix, func(ctx SpecContext) {
		t := newScenario(ctx, spec.FixesOn())
		_, result := t.Submit(ctx, t.Hub, "task", "run-task-ref")
		expectSuccess(result)
		Expect(t.Findings(ctx)).To(BeEmpty())
	})
})

var _ = Describe("A run that embeds its pipeline and mounts a ConfigMap on the hub", spec.For(bug), func() {
	It("has a pod that waits for the ConfigMap", spec.Reproduce, func(ctx SpecContext) {
		t := newScenario(ctx, withoutFix)
		_, result := t.Submit(ctx, t.Hub, "configmap", "run-configmap")
		Expect(result.Reason).To(Equal(outcome.Stuck), "the run ended with %s", result.Detail())
		Expect(result.Message).To(HaveSuffix("waits for ConfigMap settings"))
	})

	It("succeeds", spec.Fix, func(ctx SpecContext) {
		t := newScenario(ctx, spec.FixesOn())
		_, result := t.Submit(ctx, t.Hub, "configmap", "run-configmap")
		expectSuccess(result)
	})
})
