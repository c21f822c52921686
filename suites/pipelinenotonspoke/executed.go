package pipelinenotonspoke

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"

	"github.com/spokeproof/spokeproof/framework/spec"
)

var _ = Describe("A run whose steps really execute on the spoke", spec.For(bug), spec.NeedsPods, func() {
	expectTokenOnHub := func(ctx context.Context, fixtures ...string) {
		t := newScenario(ctx, spec.FixesOn())
		run, result := t.Submit(ctx, t.Hub, fixtures...)
		expectSuccess(result)
		Expect(run.Status.Results).To(ConsistOf(tektonv1.PipelineRunResult{Name: "token", Value: *tektonv1.NewStructuredValues(t.Token())}))
	}

	It("hands a file from one task to the next through the claim, into a result on the hub", spec.Fix, func(ctx SpecContext) {
		expectTokenOnHub(ctx, "pipeline-handover", "claim", "run")
	})

	It("reads the hub's content from a mounted ConfigMap", spec.Fix, func(ctx SpecContext) {
		expectTokenOnHub(ctx, "configmap", "run-configmap")
	})
})
