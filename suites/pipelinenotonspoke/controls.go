package pipelinenotonspoke

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/spec"
)

var _ = Describe("A nearby run", spec.For(bug), func() {
	spec.WithAndWithoutFix("succeeds on a spoke if it embeds its whole pipeline", func(ctx SpecContext, fix bool) {
		t := newScenario(ctx, fix)
		_, result := t.Submit(ctx, t.Hub, "run-embedded")
		Expect(result.Succeeded).To(BeTrue(), "the run ended with %s", result.Detail())
		Expect(result.Cluster).To(HavePrefix("spoke-"))
		Expect(t.Findings(ctx)).To(BeEmpty())
	})

	spec.WithAndWithoutFix("succeeds if the ticket's objects are all on one cluster", func(ctx SpecContext, fix bool) {
		t := newScenario(ctx, fix)
		t.installSharedTasks(ctx)
		_, result := t.Submit(ctx, t.Spokes[0], "pipeline", "claim", "run")
		Expect(result.Succeeded).To(BeTrue(), "the run ended with %s", result.Detail())
		Expect(t.Findings(ctx)).To(BeEmpty())
	})

	spec.WithAndWithoutFix("fails with CouldntGetPipeline if its Pipeline exists nowhere", func(ctx SpecContext, fix bool) {
		t := newScenario(ctx, fix)
		_, result := t.Submit(ctx, t.Hub, "run-without-claim")
		expectTicketsMessage(t, result)
		Expect(t.Findings(ctx)).To(BeEmpty())
	})
})
