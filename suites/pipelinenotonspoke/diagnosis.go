package pipelinenotonspoke

import (
	"context"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/preflight"
	diagnosis "github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/diagnosed"
)

// findings is what "spokeproof diagnose" says of the team's namespaces, live and from a dump alike.
func (t *team) findings(ctx context.Context) ([]diagnosis.Finding, error) {
	tekton := tektonv1.SchemeGroupVersion.WithKind
	return diagnosed.Scope{
		Bug: bug, Hub: t.Hub.Cluster, Spokes: t.Fleet.Spokes, Namespaces: []string{t.Name, t.sharedNamespace()},
		Kinds: []schema.GroupVersionKind{tekton("PipelineRun"), tekton("Pipeline"), tekton("Task"), corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")},
	}.Findings(ctx)
}

func beDiagnosedAs(kind, fact string) types.GomegaMatcher {
	return ConsistOf(And(
		HaveField("Confidence", diagnosis.High),
		HaveField("Object.Kind", kind), HaveField("Evidence", ContainElement(ContainSubstring(fact)))))
}

// preflightProblems is what "spokeproof preflight" says of submitting the run again, to one spoke.
func (t *team) preflightProblems(ctx context.Context, run *tektonv1.PipelineRun, spoke *spec.Cluster) ([]string, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(run)
	if err != nil {
		return nil, err
	}
	file := &unstructured.Unstructured{Object: fields}
	file.SetGroupVersionKind(tektonv1.SchemeGroupVersion.WithKind("PipelineRun"))
	result, err := preflight.Check(ctx, []*unstructured.Unstructured{file}, preflight.Options{
		Hub: &diagnose.Source{Config: t.Hub.Config}, Spokes: []diagnose.Source{{Config: spoke.Config}},
	})
	if err != nil {
		return nil, err
	}
	verdict := result.Runs[0].Spokes[0]
	return append(verdict.Problems, verdict.Unchecked...), nil
}
