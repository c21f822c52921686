package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

// newChecker sorts the objects into runs and what runs can depend on. As with kubectl apply, the
// later of two objects of one name wins.
func newChecker(objects []*unstructured.Unstructured, namespace string) (*checker, error) {
	c := &checker{files: map[closure.Ref]*unstructured.Unstructured{}}
	for _, given := range objects {
		if err := c.add(given.DeepCopy(), namespace); err != nil {
			return nil, fmt.Errorf("%s %q is not valid: %w", given.GetKind(), cmp.Or(given.GetName(), given.GetGenerateName()), err)
		}
	}
	if len(c.runs) == 0 {
		return nil, errors.New("the files hold no PipelineRun")
	}
	return c, nil
}

func (c *checker) add(object *unstructured.Unstructured, namespace string) error {
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	object, err := deps.AsV1(object)
	if err != nil {
		return err
	}
	group := object.GroupVersionKind().Group
	for _, kind := range append(deps.Needed(), deps.PipelineRuns) {
		if kind.Group == group && kind.Name != object.GetKind() && strings.EqualFold(kind.Name, object.GetKind()) {
			return fmt.Errorf("the kind is spelled %s", kind.Name)
		}
	}
	if group == deps.PipelineRuns.Group && object.GetKind() == deps.PipelineRuns.Name {
		run := &tekton.PipelineRun{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, run); err != nil {
			return err
		}
		if run.Spec.PipelineRef == nil && run.Spec.PipelineSpec == nil {
			return errors.New("it has neither spec.pipelineRef nor spec.pipelineSpec")
		}
		c.runs = append(c.runs, run)
	}
	for _, kind := range deps.Needed() {
		if kind.Group == group && kind.Name == object.GetKind() {
			c.files[closure.Ref{Kind: closure.Kind(kind.Name), Namespace: object.GetNamespace(), Name: object.GetName()}] = object
		}
	}
	return nil
}
