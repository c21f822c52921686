package provisionstatus

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

var (
	instanceKind       = siteconfig.GroupVersion.WithKind("ClusterInstance")
	deploymentKind     = hive.GroupVersion.WithKind("ClusterDeployment")
	deploymentListKind = hive.GroupVersion.WithKind("ClusterDeploymentList")
)

// convert reads obj, which may be of the caller's own type or unstructured, as one of our partial types.
func convert[T any](obj client.Object) (*T, error) {
	var converted T
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &converted)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s as %T: %w", client.ObjectKeyFromObject(obj), converted, err)
	}
	return &converted, nil
}

// newScheme returns a scheme of the healer's own, since the caller's may hold upstream's types under the same kinds.
func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(siteconfig.AddToScheme, hive.AddToScheme, metav1.AddMetaToScheme)
	return scheme, builder.AddToScheme(scheme)
}

// The healer needs only a ClusterDeployment's metadata, and so never asks for more.

func deploymentMetadata() *metav1.PartialObjectMetadata {
	deployment := &metav1.PartialObjectMetadata{}
	deployment.SetGroupVersionKind(deploymentKind)
	return deployment
}

func deploymentMetadataList() *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(deploymentListKind)
	return list
}
