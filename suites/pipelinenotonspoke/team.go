package pipelinenotonspoke

import (
	"bytes"
	"context"
	"text/template"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/klient/decoder"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/fixtures"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

var bug = catalog.PipelineNotOnSpoke()

const withoutFix = false

// team is a queued namespace, named after its scope, in which fixtures are created.
type team struct {
	*spec.Scope
	fix bool
}

func newTeam(ctx context.Context, fix bool) *team {
	GinkgoHelper()
	t := &team{Scope: spec.NewScope(ctx), fix: fix}
	var options *pipelinedeps.Options
	if fix {
		options = &pipelinedeps.Options{}
	}
	queue(ctx, t.Scope, tenant.Options{Name: t.Name, Namespace: t.Namespace(ctx, t.Name, t.Clusters()...)}, options)
	return t
}

// token is text that only this spec's objects on the hub hold.
func (t *team) token() string { return "from-the-hub-" + t.Name }

func (t *team) sharedNamespace() string { return t.Name + "-shared" }

// installSharedTasks puts the Tasks of the ticket's Pipeline on every cluster.
func (t *team) installSharedTasks(ctx context.Context) {
	GinkgoHelper()
	t.Namespace(ctx, t.sharedNamespace(), t.Clusters()...)
	for _, cluster := range t.Clusters() {
		t.create(ctx, cluster, "shared-tasks")
	}
}

// create creates fixtures on a cluster, and returns their objects.
func (t *team) create(ctx context.Context, cluster *spec.Cluster, names ...string) (objects []client.Object) {
	GinkgoHelper()
	for _, name := range names {
		source, err := template.ParseFS(fixtures.FS(), bug.ID+"/"+name+".yaml")
		Expect(err).To(Succeed())
		var text bytes.Buffer
		values := struct{ Image, SharedNamespace, Token string }{fleet.ShellImage, t.sharedNamespace(), t.token()}
		Expect(source.Execute(&text, values)).To(Succeed())
		decoded, err := decoder.DecodeAll(ctx, &text)
		Expect(err).To(Succeed())
		for _, object := range decoded {
			if object.GetNamespace() == "" {
				object.SetNamespace(t.Name)
			}
			cluster.Create(ctx, object)
			objects = append(objects, object)
		}
	}
	return objects
}

// submit creates the fixtures on a cluster, of which the last is a run, and waits for that run's outcome.
func (t *team) submit(ctx context.Context, cluster *spec.Cluster, names ...string) (*tektonv1.PipelineRun, outcome.Outcome) {
	GinkgoHelper()
	objects := t.create(ctx, cluster, names...)
	run := &tektonv1.PipelineRun{ObjectMeta: metav1.ObjectMeta{Namespace: t.Name, Name: objects[len(objects)-1].GetName()}}
	result := await(ctx, t.Scope, cluster, run, t.fix)
	return spec.Get(ctx, cluster, run), result
}

func (t *team) workloadOf(ctx context.Context, run *tektonv1.PipelineRun) *kueue.Workload {
	GinkgoHelper()
	workload, err := outcome.WorkloadOf(ctx, t.Hub.Client, run)
	Expect(err).To(Succeed())
	Expect(workload).NotTo(BeNil(), "the hub has no Workload for PipelineRun %s", run.Name)
	return workload
}

// spokes returns the spoke that executed a run, and the one that did not.
func (t *team) spokes(result outcome.Outcome) (winner, loser *spec.Cluster) {
	GinkgoHelper()
	Expect(result.Cluster).To(BeElementOf(t.Spokes[0].Name, t.Spokes[1].Name), "no spoke executed the run")
	if result.Cluster == t.Spokes[0].Name {
		return t.Spokes[0], t.Spokes[1]
	}
	return t.Spokes[1], t.Spokes[0]
}

func (t *team) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.Name, Name: name}
}
