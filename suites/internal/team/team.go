// Package team is what the specs of MultiKueue's bugs share: a queued namespace, its fix, and its runs.
package team

import (
	"cmp"
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/internal/tenant"
	"github.com/spokeproof/spokeproof/suites/internal/deploy"
	"github.com/spokeproof/spokeproof/suites/internal/diagnosed"
)

// Options describe a team.
type Options struct {
	// Options may leave out the names, which default to the scope's.
	tenant.Options
	// Bug names the rule that Findings runs.
	Bug catalog.Bug
	// Fix is what the controller runs for the team's namespace. With no Fixes, it does not run.
	Fix    controller.Settings
	Faults *faults.Injector
}

// FixIf returns the default settings of one fix, or of none.
func FixIf(on bool, name string) controller.Settings {
	if !on {
		return controller.Settings{}
	}
	return controller.DefaultSettings(name)
}

// Team is a namespace whose runs the hub dispatches.
type Team struct {
	*spec.Scope
	Tenant *tenant.Tenant
	// Env runs scenarios in the team's namespace and queue.
	Env *scenario.Env
	// Namespaces are those that Findings diagnoses.
	Namespaces []string

	options Options
}

// New returns a team in a scope and a namespace of its own.
func New(ctx context.Context, options Options) *Team {
	GinkgoHelper()
	s := spec.NewScope(ctx)
	env := s.Env(ctx, scenario.Requirements{Spokes: options.SpokesLack != "Namespace"}, scenario.NotAffected)
	if len(options.Fix.Fixes) == 0 {
		// In place of waiting, a spec confirms the symptom with the bug's rule, or by letting the run end.
		env.GracePeriod = 0
	}
	t := In(ctx, s, options)
	t.Env, env.Queue = env, t.Tenant.Name
	return t
}

// In gives an existing namespace its queues, starts its fix, and waits until it can take a run. The team has no Env.
func In(ctx context.Context, s *spec.Scope, options Options) *Team {
	GinkgoHelper()
	options.Name = cmp.Or(options.Name, s.Name)
	if options.Fix.Fixes.Has(controller.PipelineDeps) {
		options.Fix.ControllerName += "-" + options.Name
		options.CheckController = options.Fix.ControllerName
	}
	queues, err := tenant.Create(ctx, s.Fleet, options.Options)
	suite.DeferRemoval(queues.Delete)
	Expect(err).To(Succeed())
	if options.Fix.Namespaces = []string{queues.Namespace}; len(options.Fix.Fixes) > 0 {
		deploy.Fixes(s, options.Name, options.Fix, options.Faults)
	}
	Expect(queues.WaitActive(ctx)).To(Succeed())
	return &Team{Scope: s, Tenant: queues, Namespaces: []string{s.Name}, options: options}
}

// Named returns the name of an object in the team's namespace.
func (t *Team) Named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: t.Tenant.Namespace, Name: name}
}

// Findings is what "spokeproof diagnose" says of the team's namespaces, live and from a dump alike, under the
// rules of the team's bug and the further ones.
func (t *Team) Findings(ctx context.Context, further ...catalog.Bug) ([]report.Finding, error) {
	tekton, core := tektonv1.SchemeGroupVersion.WithKind, corev1.SchemeGroupVersion.WithKind
	kinds := []schema.GroupVersionKind{tekton("PipelineRun"), kueue.GroupVersion.WithKind("Workload"), kueue.GroupVersion.WithKind("LocalQueue")}
	if len(further) > 0 {
		// The rules for the bugs of Jobs follow a queue to its spokes.
		for _, kind := range []string{"ClusterQueue", "ResourceFlavor", "AdmissionCheck", "MultiKueueConfig", "MultiKueueCluster"} {
			kinds = append(kinds, kueue.GroupVersion.WithKind(kind))
		}
	}
	return diagnosed.Scope{
		Bugs: append(further, t.options.Bug), Hub: t.Hub.Cluster, Spokes: t.Fleet.Spokes, Namespaces: t.Namespaces,
		Kinds: append(kinds, tekton("Pipeline"), tekton("Task"), core("PersistentVolumeClaim"), core("ConfigMap")),
	}.Findings(ctx)
}

// BeDiagnosedAs matches one certain finding on an object of that kind, whose evidence holds the fact.
func BeDiagnosedAs(kind, fact string) types.GomegaMatcher {
	return ConsistOf(And(HaveField("Confidence", report.High), HaveField("Object.Kind", kind), HaveField("Evidence", ContainElement(ContainSubstring(fact)))))
}
