package queueing

import (
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// An Installation is what a cluster shows of its Kueue.
type Installation struct {
	// Namespace is Kueue's default if nothing was seen.
	Namespace string
	// Config and Deployment are nil if they were not seen.
	Config     *Configuration
	Deployment *appsv1.Deployment
}

// Configuration is Kueue's own.
type Configuration struct {
	upstream.MultiKueueSettings `json:"-"`

	Integrations struct {
		Frameworks         []string `json:"frameworks"`
		ExternalFrameworks []string `json:"externalFrameworks"`
	} `json:"integrations"`
}

// InstallationOn finds Kueue by its ConfigMap: where upstream and Red Hat put it, and else in any namespace.
func InstallationOn(c *snapshot.Cluster) Installation {
	found := Installation{Namespace: "kueue-system"}
	for _, query := range []snapshot.Query{
		{Kind: ConfigMaps, Namespace: "kueue-system", Name: upstream.ConfigMapName},
		{Kind: ConfigMaps, Namespace: "openshift-kueue-operator", Name: upstream.ConfigMapName},
		{Kind: ConfigMaps, Field: "metadata.name=" + upstream.ConfigMapName},
	} {
		answer := snapshot.Find[corev1.ConfigMap](c, query)
		if i := slices.IndexFunc(answer.Items, func(m *corev1.ConfigMap) bool { return m.Name == upstream.ConfigMapName }); i >= 0 {
			found.Namespace, found.Config = answer.Items[i].Namespace, parseConfiguration(answer.Items[i])
			break
		}
		if answer.Sight == snapshot.Blind && answer.Why == "" {
			return found // The cluster has yet to answer.
		}
	}
	found.Deployment = snapshot.Get[appsv1.Deployment](c, Deployments, found.Namespace, upstream.DeploymentName).First()
	return found
}

// WorkerLostTimeout is Kueue's default if the configuration was not seen.
func (i Installation) WorkerLostTimeout() time.Duration {
	if i.Config != nil {
		return i.Config.MultiKueue.WorkerLostTimeout.Duration
	}
	defaults, _ := upstream.ParseMultiKueueSettings(&corev1.ConfigMap{}) // An empty file parses.
	return defaults.MultiKueue.WorkerLostTimeout.Duration
}

// parseConfiguration returns nil for a file that is empty or does not parse.
func parseConfiguration(from *corev1.ConfigMap) (config *Configuration) {
	settings, err := upstream.ParseMultiKueueSettings(from)
	if err != nil || yaml.Unmarshal([]byte(from.Data[upstream.ConfigMapKey]), &config) != nil || config == nil {
		return nil
	}
	config.MultiKueueSettings = settings
	return config
}

// adapters are the integrations that MultiKueue can dispatch, by their names in the configuration.
var adapters = map[string]string{
	"batch/job": "Job.v1.batch", "pod": "Pod.v1.", "statefulset": "StatefulSet.v1.apps",
	"jobset.x-k8s.io/jobset": "JobSet.v1alpha2.jobset.x-k8s.io", "leaderworkerset.x-k8s.io/leaderworkerset": "LeaderWorkerSet.v1.leaderworkerset.x-k8s.io",
	"ray.io/rayjob": "RayJob.v1.ray.io", "ray.io/raycluster": "RayCluster.v1.ray.io", "ray.io/rayservice": "RayService.v1.ray.io",
	"kubeflow.org/mpijob": "MPIJob.v2beta1.kubeflow.org", "kubeflow.org/pytorchjob": "PyTorchJob.v1.kubeflow.org", "kubeflow.org/tfjob": "TFJob.v1.kubeflow.org",
	"kubeflow.org/jaxjob": "JAXJob.v1.kubeflow.org", "kubeflow.org/paddlejob": "PaddleJob.v1.kubeflow.org", "kubeflow.org/xgboostjob": "XGBoostJob.v1.kubeflow.org",
	"trainer.kubeflow.org/trainjob": "TrainJob.v1alpha1.trainer.kubeflow.org", "workload.codeflare.dev/appwrapper": "AppWrapper.v1beta2.workload.codeflare.dev",
}

// Dispatched returns the kinds that MultiKueue sends to spokes, of those that it is configured for.
func (c *Configuration) Dispatched() []*snapshot.Kind {
	var external []string
	for _, framework := range c.MultiKueue.ExternalFrameworks {
		external = append(external, framework.Name)
	}
	return c.kinds(external)
}

// Queued returns the kinds that this Kueue queues, of those that MultiKueue could send it.
func (c *Configuration) Queued() []*snapshot.Kind { return c.kinds(c.Integrations.ExternalFrameworks) }

func (c *Configuration) kinds(external []string) (kinds []*snapshot.Kind) {
	var names []string
	for _, framework := range c.Integrations.Frameworks {
		names = append(names, adapters[framework])
	}
	for _, name := range append(names, external...) {
		if gvk, _ := schema.ParseKindArg(name); gvk != nil {
			kinds = append(kinds, KindOf(gvk.GroupVersion().String(), gvk.Kind))
		}
	}
	return kinds
}

// jobKinds keeps one Kind for each group and name, since kinds are compared by address.
var jobKinds sync.Map

// KindOf returns the kind of a job, which may be any that Kueue queues.
func KindOf(apiVersion, name string) *snapshot.Kind {
	gvk := schema.FromAPIVersionAndKind(apiVersion, name)
	kind, known := jobKinds.Load(gvk.GroupKind())
	if !known {
		resource, _ := meta.UnsafeGuessKindToResource(gvk)
		kind, _ = jobKinds.LoadOrStore(gvk.GroupKind(), snapshot.NewKind(apiVersion, name, strings.ToLower(resource.Resource)))
	}
	return kind.(*snapshot.Kind)
}
