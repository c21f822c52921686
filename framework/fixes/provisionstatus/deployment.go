package provisionstatus

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// findDeployment returns the ClusterDeployment that speaks for instance, or nil. It lists into list.
func findDeployment(ctx context.Context, reader client.Reader, list client.ObjectList, instance *siteconfig.ClusterInstance, opts ...client.ListOption) (client.Object, error) {
	owner := siteconfig.OwnedBy(instance)
	if len(validation.IsValidLabelValue(owner)) > 0 {
		// Nothing can carry such a label, and an API server would refuse the selector for ever.
		return nil, nil
	}
	err := reader.List(ctx, list, append(opts, client.InNamespace(instance.Namespace), client.MatchingLabels{siteconfig.OwnedByLabel: owner})...)
	if err != nil {
		return nil, fmt.Errorf("listing the ClusterDeployments of ClusterInstance %s: %w", client.ObjectKeyFromObject(instance), err)
	}
	var labelled []client.Object
	err = meta.EachListItem(list, func(item runtime.Object) error {
		deployment, ok := item.(client.Object)
		if !ok {
			return fmt.Errorf("%T is not a list of ClusterDeployments", list)
		}
		labelled = append(labelled, deployment)
		return nil
	})
	return chooseDeployment(instance, labelled), err
}

// chooseDeployment picks one of the ClusterDeployments that are labelled for instance, or nil: the one that it refers
// to, else the one named after its cluster, else the oldest. If several reported, each would undo the others' writes.
func chooseDeployment(instance *siteconfig.ClusterInstance, labelled []client.Object) client.Object {
	labelled = slices.DeleteFunc(slices.Clone(labelled), deleting)
	if len(labelled) == 0 {
		return nil
	}
	rank := func(deployment client.Object) int {
		switch deployment.GetName() {
		case referredName(instance):
			return 0
		case instance.Spec.ClusterName:
			return 1
		default:
			return 2
		}
	}
	return slices.MinFunc(labelled, func(a, b client.Object) int {
		return cmp.Or(
			cmp.Compare(rank(a), rank(b)),
			a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
			cmp.Compare(a.GetName(), b.GetName()),
		)
	})
}

func referredName(instance *siteconfig.ClusterInstance) string {
	if ref := instance.Status.ClusterDeploymentRef; ref != nil {
		return ref.Name
	}
	return ""
}

func deleting(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil }
