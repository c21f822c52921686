package preflight_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/preflight"
)

func ExampleCheck() {
	run := &unstructured.Unstructured{}
	err := run.UnmarshalJSON([]byte(`{"apiVersion": "tekton.dev/v1", "kind": "PipelineRun",
		"metadata": {"name": "nightly"}, "spec": {"pipelineRef": {"name": "build"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	// For a live spoke, set Config in place of Stream.
	spoke := diagnose.Source{Name: "east", Stream: strings.NewReader(`{"apiVersion": "tekton.dev/v1", "kind": "PipelineList"}`)}
	result, err := preflight.Check(context.Background(), []*unstructured.Unstructured{run}, preflight.Options{Namespace: "ci", Spokes: []diagnose.Source{spoke}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Text())
	// Output:
	// PipelineRun ci/nightly
	// └── Pipeline ci/build [not in the files; missing on east]
	// east: NOT READY
	//   - Pipeline ci/build is missing
}
