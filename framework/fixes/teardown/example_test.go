package teardown_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

// A destroy command for a platform that has infrastructure of its own.
func ExampleDestroy() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Minute)
	defer cancel()
	c, err := client.NewWithWatch(config.GetConfigOrDie(), client.Options{})
	if err != nil {
		log.Print(err)
		return
	}

	result, err := teardown.Destroy(ctx, c, types.NamespacedName{Namespace: "clusters", Name: "example"}, teardown.Options{
		Progress: func(message string) { log.Print(message) },
		DestroyInfrastructure: func(context.Context, *unstructured.Unstructured) error {
			return nil // Remove networks, roles and DNS zones here.
		},
	})
	switch {
	case errors.Is(err, teardown.ErrCleanupIncomplete):
		log.Printf("The cluster is gone, but look for leftover volumes: %s", result.Message)
	case err != nil:
		log.Printf("Run the command again: %v", err)
	}
}

// A rescue that comes after the control plane has gone says so.
func ExampleRescue() {
	c := fake.NewClientBuilder().WithObjects(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "hypershift.openshift.io/v1beta1",
		"kind":       "HostedCluster",
		"metadata": map[string]any{
			"namespace":         "clusters",
			"name":              "example",
			"deletionTimestamp": "2024-02-01T12:00:00Z",
			"finalizers":        []any{"hypershift.openshift.io/finalizer"},
		},
	}}).WithIndex(hypershiftObject("HostedCluster"), "metadata.name", byName).
		WithIndex(hypershiftObject("HostedControlPlane"), "metadata.name", byName).Build()

	result, err := teardown.Rescue(context.Background(), c, types.NamespacedName{Namespace: "clusters", Name: "example"}, teardown.RescueOptions{})
	fmt.Println(result.Cleanup, errors.Is(err, teardown.ErrCleanupIncomplete))
	fmt.Println(result.Message)
	// Output:
	// Missed true
	// the control plane was gone before the request could reach it
}

func hypershiftObject(kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "hypershift.openshift.io/v1beta1", "kind": kind}}
}

func byName(obj client.Object) []string { return []string{obj.GetName()} }
