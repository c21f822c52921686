package pipelinenotonspoke

import (
	"cmp"
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/controllerpod"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

const runTimeout = 3 * time.Minute

// queue gives a namespace its queues on every cluster. With a fix, it adds the admission check and runs its controller.
func queue(ctx context.Context, s *spec.Scope, options tenant.Options, fix *pipelinedeps.Options) {
	GinkgoHelper()
	if fix != nil {
		options.CheckController = pipelinedeps.DefaultControllerName + "-" + options.Name
	}
	t, err := tenant.Create(ctx, s.Fleet, options)
	suite.DeferRemoval(t.Delete)
	Expect(err).To(Succeed())
	if fix != nil {
		scoped := *fix
		scoped.ControllerName, scoped.Namespaces = options.CheckController, []string{options.Namespace}
		startFix(s, options.Name, scoped)
	}
	Expect(t.WaitActive(ctx)).To(Succeed())
}

func startFix(s *spec.Scope, name string, options pipelinedeps.Options) {
	s.Go("pipelinedeps", func(ctx context.Context) error {
		if controllerpod.Wanted() {
			settings := controller.DefaultSettings()
			settings.Healer, settings.Namespaces, settings.Policy = false, options.Namespaces, options.Policy
			settings.ControllerName, settings.Deadline = options.ControllerName, cmp.Or(options.Deadline, settings.Deadline)
			return controllerpod.Run(ctx, s.Fleet, name+"-fix", settings)
		}
		// The hub's kubeconfig Secrets name addresses that only the hub's own pods are sure to reach.
		options.SpokeConfig = tenant.SpokeConfig(s.Fleet)
		return pipelinedeps.Run(ctx, s.Hub.Config, options)
	})
}

// await returns what becomes of a run that was created on origin.
func await(ctx context.Context, s *spec.Scope, origin *spec.Cluster, run *tektonv1.PipelineRun, fix bool) outcome.Outcome {
	GinkgoHelper()
	watch := outcome.Watch{Spokes: s.Fleet.Spokes, Origin: origin.Cluster, Run: client.ObjectKeyFromObject(run), ClaimsFollow: fix}
	result, err := watch.Await(ctx, runTimeout)
	Expect(err).To(Succeed())
	return result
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
