package kind

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/spokeproof/spokeproof/internal/components"
	"github.com/spokeproof/spokeproof/internal/fleet/install"
	"github.com/spokeproof/spokeproof/internal/fleet/provider"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// manifests are upstream's, with our images and Kueue's configuration.
func (p packed) manifests(original install.Upstream, spec provider.ClusterSpec) (install.Objects, error) {
	configText, err := spec.Plan.KueueSettings.Over(install.KueueConfiguration(spec.IsHub(), spec.Plan.Needs.ShortTimeouts))
	if err != nil {
		return nil, err
	}
	manifests := slices.Concat(original.Tekton, original.Kueue).Without(func(object *unstructured.Unstructured) bool {
		// Kueue's visibility API is off, nothing receives CloudEvents, and there is no metrics API to scale by.
		return object.GetKind() == "APIService" || object.GetKind() == "HorizontalPodAutoscaler" || object.GetName() == "tekton-events-controller"
	})
	manifests, err = install.Edit(manifests, "ConfigMap", func(configMap *corev1.ConfigMap) {
		if configMap.Name == upstream.ConfigMapName {
			configMap.Data[upstream.ConfigMapKey] = string(configText)
		}
	})
	if err != nil {
		return nil, err
	}
	manifests, err = install.Edit(manifests, "ClusterRole", func(role *rbacv1.ClusterRole) {
		// Upstream leaves the grant for an external framework to whoever configures one.
		if role.Name == "kueue-manager-role" {
			role.Rules = append(role.Rules,
				rbacv1.PolicyRule{APIGroups: []string{"tekton.dev"}, Resources: []string{"pipelineruns"}, Verbs: []string{"get", "list", "watch"}},
				rbacv1.PolicyRule{APIGroups: []string{"tekton.dev"}, Resources: []string{"pipelineruns/status"}, Verbs: []string{"get", "patch"}})
		}
	})
	if err != nil {
		return nil, err
	}
	return install.Edit(manifests, "Deployment", func(deployment *appsv1.Deployment) {
		p.adapt(deployment.Namespace, &deployment.Spec.Template.Spec.Containers[0])
	})
}

func (p packed) adapt(namespace string, container *corev1.Container) {
	// Three clusters share one small machine: no reservation fits, and a slow probe is no reason to restart.
	container.Resources, container.LivenessProbe = corev1.ResourceRequirements{}, nil
	if probe := container.ReadinessProbe; probe != nil {
		probe.InitialDelaySeconds, probe.PeriodSeconds, probe.TimeoutSeconds, probe.FailureThreshold = 0, 2, 10, 30
	}
	container.ImagePullPolicy = corev1.PullNever
	container.Env = append(container.Env, corev1.EnvVar{Name: "GOGC", Value: "200"})
	if namespace == install.KueueNamespace {
		container.Image = p.imageOf(components.Kueue)
		return
	}
	// Upstream starts the resolvers under tini for git's sake, and the git resolver is off.
	container.Command, container.Image = nil, p.resolve(container.Image)
	container.Env = append(container.Env, corev1.EnvVar{Name: "KUBE_API_QPS", Value: "250"}, corev1.EnvVar{Name: "KUBE_API_BURST", Value: "500"})
	for i, arg := range container.Args {
		container.Args[i] = p.resolve(arg)
		if i > 0 && container.Args[i-1] == "-shell-image" {
			container.Args[i] = provider.ShellImage
		}
	}
}

// resolve resolves one of the ko:// references in Tekton's manifests, and returns other text as it is.
func (p packed) resolve(reference string) string {
	for _, program := range components.Tekton {
		if strings.TrimPrefix(reference, "ko://") == program.ImportPath() {
			return p.imageOf(program)
		}
	}
	return reference
}
