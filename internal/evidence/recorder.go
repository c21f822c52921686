// Package evidence records what changes on a fleet, saves a spec's share as a timeline, and checks that against the invariants.
package evidence

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Change is one watch event.
type Change struct {
	Time    time.Time                  `json:"time"`
	Cluster string                     `json:"cluster"`
	Type    watch.EventType            `json:"type"`
	Object  *unstructured.Unstructured `json:"object"`
	// Writers are the field managers of the object, apart from those of its status.
	Writers []string `json:"writers,omitempty"`
}

// builtIn are the core resources whose changes are recorded, beside Jobs. Secrets are never among them.
var builtIn = []string{"namespaces", "pods", "persistentvolumeclaims", "persistentvolumes", "configmaps", "services"}

// Recorder appends the changes of all clusters to one file, a JSON line each.
// A fleet has one, so that specs need no watches of their own and miss nothing that came before they looked.
type Recorder struct {
	mu     sync.Mutex
	file   *os.File
	failed func(error)
}

// NewRecorder creates the file. It calls failed if a change cannot be written.
func NewRecorder(path string, failed func(error)) (*Recorder, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	return &Recorder{file: file, failed: failed}, err
}

// Watch records the built-in and the given resources of a cluster until ctx ends. It returns once it is watching.
func (r *Recorder) Watch(ctx context.Context, cluster string, config *rest.Config, resources []schema.GroupVersionResource) error {
	server, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, resource := range builtIn {
		resources = append(resources, corev1.SchemeGroupVersion.WithResource(resource))
	}
	resources = append(resources, batchv1.SchemeGroupVersion.WithResource("jobs"))
	factory := dynamicinformer.NewDynamicSharedInformerFactory(server, 0)
	for _, resource := range resources {
		_, err := factory.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(object any) { r.record(cluster, watch.Added, object) },
			UpdateFunc: func(old, object any) {
				// After an API server's restart, the informer lists again and calls this for every object.
				if version(old) != version(object) {
					r.record(cluster, watch.Modified, object)
				}
			},
			DeleteFunc: func(object any) { r.record(cluster, watch.Deleted, object) },
		})
		if err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	for resource, synced := range factory.WaitForCacheSync(ctx.Done()) {
		if !synced {
			return fmt.Errorf("watching %s: %w", resource.Resource, context.Cause(ctx))
		}
	}
	return nil
}

func version(received any) string {
	if object, ok := received.(*unstructured.Unstructured); ok {
		return object.GetResourceVersion()
	}
	return ""
}

func (r *Recorder) record(cluster string, event watch.EventType, received any) {
	if missed, ok := received.(cache.DeletedFinalStateUnknown); ok {
		received = missed.Obj
	}
	object, ok := received.(*unstructured.Unstructured)
	if !ok {
		return
	}
	var writers []string
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" {
			writers = append(writers, entry.Manager)
		}
	}
	// The informer's object is only read, so a copy of the two maps that change is enough.
	object = &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	if metadata, ok := object.Object["metadata"].(map[string]any); ok {
		object.Object["metadata"] = maps.Clone(metadata)
	}
	object.SetManagedFields(nil)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err := json.NewEncoder(r.file).Encode(Change{Time: time.Now().UTC(), Cluster: cluster, Type: event, Object: object, Writers: writers}); err != nil {
		r.failed(fmt.Errorf("recording the timeline: %w", err))
	}
}
