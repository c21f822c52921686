package hypershift

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// CleanupAnnotation asks for the guest's volumes and load balancers to be removed at teardown.
	CleanupAnnotation = "hypershift.openshift.io/cleanup-cloud-resources"
	// ClusterAnnotation names the HostedCluster of a HostedControlPlane, as namespace/name.
	ClusterAnnotation = "hypershift.openshift.io/cluster"
	// InfraIDLabel marks an object on the infrastructure cluster with its guest's spec.infraID.
	InfraIDLabel = "hypershift.openshift.io/infra-id"
	// Finalizer is the operators' own, on HostedClusters and HostedControlPlanes.
	Finalizer = "hypershift.openshift.io/finalizer"
	// DestroyFinalizer holds a HostedCluster while a CLI removes its platform's infrastructure.
	// No controller ever removes it.
	DestroyFinalizer = "openshift.io/destroy-cluster"
)

// Condition types.
const (
	// CVOScaledDown, on a HostedControlPlane, lets cleanup in the guest begin.
	CVOScaledDown = "CVOScaledDown"
	// CloudResourcesDestroyed reports that cleanup. It is set on the HostedControlPlane and
	// copied to the HostedCluster.
	CloudResourcesDestroyed = "CloudResourcesDestroyed"
)

// Reasons of the CloudResourcesDestroyed condition. Only ReasonDestroyed goes with status True.
const (
	// ReasonDestroyed means that nothing is left in the guest.
	ReasonDestroyed = "CloudResourcesDestroyed"
	// ReasonRemaining means that cleanup is under way.
	ReasonRemaining = "RemainingCloudResources"
	// ReasonError means that the last attempt failed, and that another follows.
	ReasonError = "ErrorOccurred"
	// ReasonSkipped means that teardown went on without cleanup, as when the guest is unreachable.
	ReasonSkipped = "CloudResourcesCleanupSkipped"
	// ReasonTimedOut means that teardown went on before cleanup had finished.
	ReasonTimedOut = "CloudResourcesDeletionTimedOut"
)

// WantsCleanup reports whether obj carries CleanupAnnotation. Only the exact string "true" counts.
func WantsCleanup(obj metav1.Object) bool {
	return obj.GetAnnotations()[CleanupAnnotation] == "true"
}

// ControlPlaneKey returns the namespace and name of a HostedCluster's HostedControlPlane.
func ControlPlaneKey(cluster types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{
		Namespace: cluster.Namespace + "-" + strings.ReplaceAll(cluster.Name, ".", "-"),
		Name:      cluster.Name,
	}
}
