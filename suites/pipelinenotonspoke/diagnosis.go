package pipelinenotonspoke

import (
	"context"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/preflight"
	"github.com/spokeproof/spokeproof/framework/spec"
)

// preflightProblems is what "spokeproof preflight" says of submitting the run again, to one spoke.
func (t scenario) preflightProblems(ctx context.Context, run *tektonv1.PipelineRun, spoke *spec.Cluster) ([]string, error) {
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
