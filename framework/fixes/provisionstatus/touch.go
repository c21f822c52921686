package provisionstatus

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// TouchedAnnotation is the healer's only write. It goes on the ClusterDeployment, and its value is "v1/" and the UID of
// the ClusterInstance, so that a restarted healer does not write again, and a recreated instance is healed afresh.
const TouchedAnnotation = "spokeproof.dev/touched-for"

const fieldOwner = client.FieldOwner("spokeproof")

func mark(instance client.Object) string { return "v1/" + string(instance.GetUID()) }

func touched(instance, deployment client.Object) bool {
	return deployment.GetAnnotations()[TouchedAnnotation] == mark(instance)
}

// touch wakes the operator. It conflicts if the deployment has changed since it was read, as it may have a new owner.
func touch(ctx context.Context, c client.Writer, instance, deployment client.Object) error {
	read := deploymentMetadata()
	read.Namespace, read.Name, read.ResourceVersion = deployment.GetNamespace(), deployment.GetName(), deployment.GetResourceVersion()
	marked := read.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, TouchedAnnotation, mark(instance))
	if err := c.Patch(ctx, marked, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{}), fieldOwner); err != nil {
		return fmt.Errorf("annotating ClusterDeployment %s: %w", client.ObjectKeyFromObject(read), err)
	}
	return nil
}
