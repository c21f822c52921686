package siteconfig

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	api "github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

const syncWaveAnnotation = "siteconfig.open-cluster-management.io/sync-wave"

// manifest is one rendered object.
type manifest struct {
	*unstructured.Unstructured
	wave       int
	suppressed bool
}

// render stands in for the image-based installer's templates. It returns the manifests in the order of their waves.
func render(instance *api.ClusterInstance) []manifest {
	type fields = map[string]any
	var manifests []manifest
	add := func(wave int, apiVersion, kind, namespace, name string, spec fields) {
		obj := &unstructured.Unstructured{Object: fields{"apiVersion": apiVersion, "kind": kind, "spec": spec}}
		obj.SetNamespace(namespace)
		obj.SetName(name)
		obj.SetLabels(map[string]string{api.OwnedByLabel: api.OwnedBy(instance)})
		obj.SetAnnotations(map[string]string{syncWaveAnnotation: strconv.Itoa(wave)})
		manifests = append(manifests, manifest{obj, wave, slices.Contains(instance.Spec.SuppressedManifests, kind)})
	}

	namespace, cluster := instance.Namespace, instance.Spec.ClusterName
	for _, node := range instance.Spec.Nodes {
		add(1, "metal3.io/v1alpha1", "BareMetalHost", namespace, node.HostName, fields{
			"bmc":                   fields{"address": node.BMCAddress},
			"externallyProvisioned": true,
		})
	}
	add(1, hive.GroupVersion.String(), "ClusterDeployment", namespace, cluster, fields{
		"baseDomain":  instance.Spec.BaseDomain,
		"clusterName": cluster,
		"clusterInstallRef": fields{
			"group": "extensions.hive.openshift.io", "version": "v1alpha1", "kind": "ImageClusterInstall", "name": cluster,
		},
		"platform":      fields{"none": fields{}},
		"pullSecretRef": fields{"name": instance.Spec.PullSecretRef.Name},
	})
	add(1, "extensions.hive.openshift.io/v1alpha1", "ImageClusterInstall", namespace, cluster, fields{
		"clusterDeploymentRef": fields{"name": cluster},
	})
	add(2, "agent.open-cluster-management.io/v1", "KlusterletAddonConfig", namespace, cluster, fields{
		"clusterName": cluster, "clusterNamespace": namespace,
	})
	add(2, "cluster.open-cluster-management.io/v1", "ManagedCluster", "", cluster, fields{"hubAcceptsClient": true})
	return manifests
}
