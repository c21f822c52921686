package deps

import (
	"context"
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"knative.dev/pkg/apis"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

// A Sighting is what one cluster has under a name.
type Sighting struct {
	// Object is nil if none was seen. It is empty for a Secret.
	Object *unstructured.Unstructured
	Sight  snapshot.Sight
	Why    string
}

// Absent reports whether the object is known, or at least said, not to exist.
func (s Sighting) Absent() bool { return s.Object == nil && s.Sight >= snapshot.Loose }

// Look finds a dependency on a cluster.
func Look(c *snapshot.Cluster, ref closure.Ref) Sighting {
	found := snapshot.Get[map[string]any](c, KindOf(ref), ref.Namespace, ref.Name)
	seen := Sighting{Sight: found.Sight, Why: found.Why}
	if fields := found.First(); fields != nil {
		var err error
		if seen.Object, err = AsV1(&unstructured.Unstructured{Object: *fields}); err != nil {
			return Sighting{Why: fmt.Sprintf("%s is not valid: %v", ref, err)}
		}
	}
	return seen
}

// Walk returns a run's closure. The lookup must not wait.
func Walk(run *tekton.PipelineRun, lookup func(closure.Ref) *unstructured.Unstructured) (*closure.Tree, error) {
	return closure.Walk(context.Background(), closure.GetterFunc(func(_ context.Context, ref closure.Ref) (*unstructured.Unstructured, error) {
		return lookup(ref), nil
	}), run)
}

// AsV1 converts a Pipeline, Task or PipelineRun from v1beta1, as Tekton's webhook would.
// It returns any other object as it is.
//
//nolint:staticcheck // Users' files still hold the deprecated version.
func AsV1(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	var old, current apis.Convertible
	switch object.GetAPIVersion() + " " + object.GetKind() {
	case "tekton.dev/v1beta1 Pipeline":
		old, current = &v1beta1.Pipeline{}, &tekton.Pipeline{}
	case "tekton.dev/v1beta1 Task":
		old, current = &v1beta1.Task{}, &tekton.Task{}
	case "tekton.dev/v1beta1 PipelineRun":
		old, current = &v1beta1.PipelineRun{}, &tekton.PipelineRun{}
	default:
		return object, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, old); err != nil {
		return nil, err
	}
	if err := old.ConvertTo(context.Background(), current); err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(current)
	if err != nil {
		return nil, err
	}
	converted := &unstructured.Unstructured{Object: fields}
	converted.SetGroupVersionKind(tekton.SchemeGroupVersion.WithKind(object.GetKind()))
	return converted, nil
}
