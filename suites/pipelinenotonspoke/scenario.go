package pipelinenotonspoke

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

var bug = catalog.PipelineNotOnSpoke()

const withoutFix = false

type scenario struct{ *team.Team }

func newScenario(ctx context.Context, fix bool) scenario {
	GinkgoHelper()
	return scenario{team.New(ctx, team.Options{Bug: bug, Fix: team.FixIf(fix, controller.PipelineDeps)})}
}

// installSharedTasks puts the Tasks of the ticket's Pipeline on every cluster.
func (t scenario) installSharedTasks(ctx context.Context) {
	GinkgoHelper()
	t.Share(ctx)
	for _, cluster := range t.Clusters() {
		t.Create(ctx, cluster, "shared-tasks")
	}
}

func (t scenario) workloadOf(ctx context.Context, run *tektonv1.PipelineRun) *kueue.Workload {
	GinkgoHelper()
	workload, err := outcome.WorkloadOf(ctx, t.Hub.Client, run)
	Expect(err).To(Succeed())
	Expect(workload).NotTo(BeNil(), "the hub has no Workload for PipelineRun %s", run.Name)
	return workload
}

// expectSuccess fails a fix spec on the bug's symptom if that is what stopped the run.
func expectSuccess(result outcome.Outcome) {
	GinkgoHelper()
	switch result.Reason {
	case tektonv1.PipelineRunReasonCouldntGetPipeline.String(), tektonv1.PipelineRunReasonCouldntGetTask.String(), outcome.Stuck:
		spec.BugShows(result.Detail())
	}
	Expect(result.Succeeded).To(BeTrue(), "the run ended with %s", result.Detail())
}
