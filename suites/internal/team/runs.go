package team

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/outcome"
)

const runTimeout = 3 * time.Minute

// Greeting returns a run of one step, which needs nothing else on its cluster.
func (t *Team) Greeting(name string) *tektonv1.PipelineRun {
	task := tektonv1.TaskSpec{Steps: []tektonv1.Step{{Name: "greet", Image: fleet.ShellImage, Script: "echo hello"}}}
	return &tektonv1.PipelineRun{ObjectMeta: t.Named(name), Spec: tektonv1.PipelineRunSpec{
		PipelineSpec: &tektonv1.PipelineSpec{Tasks: []tektonv1.PipelineTask{{Name: "greet", TaskSpec: &tektonv1.EmbeddedTask{TaskSpec: task}}}},
	}}
}

// Greet creates a Greeting on a cluster.
func (t *Team) Greet(ctx context.Context, cluster *spec.Cluster, name string) *tektonv1.PipelineRun {
	GinkgoHelper()
	run := t.Greeting(name)
	cluster.Create(ctx, run)
	return run
}

// Submit creates fixtures on a cluster, of which the last is a run, and waits until that has finished or is stuck.
func (t *Team) Submit(ctx context.Context, cluster *spec.Cluster, names ...string) (*tektonv1.PipelineRun, outcome.Outcome) {
	GinkgoHelper()
	objects := t.Create(ctx, cluster, names...)
	run := &tektonv1.PipelineRun{ObjectMeta: t.Named(objects[len(objects)-1].GetName())}
	result := t.Await(ctx, cluster, run)
	return spec.Get(ctx, cluster, run), result
}

// Watch follows a run that was created on origin.
func (t *Team) Watch(origin *spec.Cluster, run client.Object) outcome.Watch {
	return outcome.Watch{
		Spokes: t.Fleet.Spokes, Origin: origin.Cluster, Run: client.ObjectKeyFromObject(run),
		ClaimsFollow: t.options.Fix.Fixes.Has(controller.PipelineDeps),
	}
}

// Await waits until a run that was created on origin has finished or is stuck.
func (t *Team) Await(ctx context.Context, origin *spec.Cluster, run client.Object) outcome.Outcome {
	GinkgoHelper()
	result, err := t.Watch(origin, run).Await(ctx, runTimeout)
	Expect(err).To(Succeed())
	return result
}

// AwaitEnd waits until a run on the hub has finished.
func (t *Team) AwaitEnd(ctx context.Context, run client.Object) outcome.Outcome {
	GinkgoHelper()
	result, err := t.Watch(t.Hub, run).AwaitEnd(ctx, runTimeout)
	Expect(err).To(Succeed())
	return result
}

// ExpectSuccess waits for a run on the hub to succeed, and returns its outcome.
func (t *Team) ExpectSuccess(ctx context.Context, run client.Object) outcome.Outcome {
	GinkgoHelper()
	result := t.AwaitEnd(ctx, run)
	Expect(result.Succeeded).To(BeTrue(), "the run ended with %s", result.Detail())
	return result
}

// Executor returns the spoke that executed a run, and the one that did not.
func (t *Team) Executor(result outcome.Outcome) (winner, loser *spec.Cluster) {
	GinkgoHelper()
	Expect(result.Cluster).To(BeElementOf(t.Spokes[0].Name, t.Spokes[1].Name), "no spoke executed the run")
	if result.Cluster == t.Spokes[0].Name {
		return t.Spokes[0], t.Spokes[1]
	}
	return t.Spokes[1], t.Spokes[0]
}

// Open gives a Full spoke its quota.
func (t *Team) Open(ctx context.Context, spoke *spec.Cluster) {
	GinkgoHelper()
	Expect(t.Tenant.Open(ctx, spoke.Cluster)).To(Succeed())
}
