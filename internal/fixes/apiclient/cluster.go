// Package apiclient is how a fix talks to one cluster: reads, watches and conditional writes.
package apiclient

import (
	"context"
	"net/http"

	"github.com/go-logr/logr"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// Cluster is a client that always asks the server, with a cache beside it for what is watched.
type Cluster struct {
	client.Client
	// Cache must be started by the caller. Its objects have only the fields that [trim] keeps.
	Cache cache.Cache

	http    *http.Client
	watcher client.WithWatch
}

// Connect makes no request. The cache covers the given namespaces, or all if there are none.
// The fieldManager, of the form "spokeproof.dev/FIX.VERSION", signs every write.
func Connect(config *rest.Config, fieldManager string, namespaces []string) (*Cluster, error) {
	config = rest.CopyConfig(config)
	// A warning is an admission webhook's own text, and may quote the Secret that it is about.
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	// A timeout here would cut watches. Requests are bounded by their contexts.
	config.Timeout = 0
	if config.QPS == 0 {
		config.QPS, config.Burst = 100, 200
	}
	if config.UserAgent == "" {
		config.UserAgent = fieldManager
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, batchv1.AddToScheme, storagev1.AddToScheme, coordinationv1.AddToScheme, kueue.AddToScheme, tekton.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := fixedMapper()
	live, err := client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	options := cache.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: mapper, DefaultTransform: trim, NewInformer: PagingInformers(trim)}
	sent, err := labels.Parse(kueue.MultiKueueOriginLabel)
	if err != nil {
		return nil, err
	}
	// Of a cluster's Jobs, only those that MultiKueue has sent are ever watched.
	options.ByObject = map[client.Object]cache.ByObject{&batchv1.Job{}: {Label: sent}}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	watched, err := cache.New(config, options)
	if err != nil {
		return nil, err
	}
	return &Cluster{Client: client.WithFieldOwner(live, fieldManager), Cache: watched, http: httpClient, watcher: live}, nil
}

// Watch opens a watch that has nothing to do with the cache.
func (c *Cluster) Watch(ctx context.Context, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
	return c.watcher.Watch(ctx, list, opts...)
}

// Close drops the connections that are no longer in use.
func (c *Cluster) Close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

// Unlogged returns a context for requests that carry a Secret.
// At high verbosity, client-go writes bodies to the context's logger.
func Unlogged(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

// fixedMapper stands in for discovery, whose requests take no context and so could hang on a spoke
// that has gone away.
func fixedMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []rundeps.Kind{rundeps.Pipeline, rundeps.Task, rundeps.StepAction, rundeps.Claim, rundeps.ConfigMap, rundeps.Secret, rundeps.ServiceAccount} {
		mapper.Add(kind.GroupVersionKind(), meta.RESTScopeNamespace)
	}
	for kind, scope := range map[schema.GroupVersionKind]meta.RESTScope{
		corev1.SchemeGroupVersion.WithKind("Event"):           meta.RESTScopeNamespace,
		coordinationv1.SchemeGroupVersion.WithKind("Lease"):   meta.RESTScopeNamespace,
		tekton.SchemeGroupVersion.WithKind("PipelineRun"):     meta.RESTScopeNamespace,
		corev1.SchemeGroupVersion.WithKind("Namespace"):       meta.RESTScopeRoot,
		kueue.GroupVersion.WithKind("ClusterQueue"):           meta.RESTScopeRoot,
		kueue.GroupVersion.WithKind("LocalQueue"):             meta.RESTScopeNamespace,
		kueue.GroupVersion.WithKind("Workload"):               meta.RESTScopeNamespace,
		kueue.GroupVersion.WithKind("AdmissionCheck"):         meta.RESTScopeRoot,
		kueue.GroupVersion.WithKind("MultiKueueCluster"):      meta.RESTScopeRoot,
		kueue.GroupVersion.WithKind("MultiKueueConfig"):       meta.RESTScopeRoot,
		batchv1.SchemeGroupVersion.WithKind("Job"):            meta.RESTScopeNamespace,
		storagev1.SchemeGroupVersion.WithKind("StorageClass"): meta.RESTScopeRoot,
	} {
		mapper.Add(kind, scope)
	}
	return jobMapper{mapper}
}

// jobMapper takes any kind that it does not know for one of job: in a namespace, and with the usual plural.
type jobMapper struct{ meta.RESTMapper }

func (m jobMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if !meta.IsNoMatchError(err) || len(versions) != 1 {
		return mapping, err
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(versions[0]))
	return &meta.RESTMapping{Resource: plural, GroupVersionKind: kind.WithVersion(versions[0]), Scope: meta.RESTScopeNamespace}, nil
}
