package provisionstatus

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

const defaultGracePeriod = 30 * time.Second

func hasProvisionStatus(instance *siteconfig.ClusterInstance) bool {
	return meta.FindStatusCondition(instance.Status.Conditions, siteconfig.ConditionProvisioned) != nil
}

// reasonToSkip says why an instance with no provision status is not to be healed now, or returns "".
func reasonToSkip(instance *siteconfig.ClusterInstance, deployment client.Object) string {
	conditions := instance.Status.Conditions
	switch {
	case deleting(instance):
		return "it is being deleted"
	case instance.Paused():
		return "it is paused"
	case instance.Reinstalling():
		return "a reinstall is in progress"
	case meta.IsStatusConditionFalse(conditions, siteconfig.ConditionValidated):
		return "its validation is failing"
	case len(conditions) == 0 && instance.Status.ObservedGeneration == 0:
		// An instance that Velero restored without its status gets an observed generation and no conditions.
		return "the operator has not processed it yet"
	case deployment == nil:
		return "no ClusterDeployment is labelled for it"
	default:
		return ""
	}
}

// graceLeft returns how much longer the operator has to write the status unaided, if that is positive.
func graceLeft(instance *siteconfig.ClusterInstance, deployment client.Object, grace time.Duration) time.Duration {
	if grace < 0 {
		return 0
	}
	changes := []time.Time{instance.CreationTimestamp.Time, deployment.GetCreationTimestamp().Time}
	for _, condition := range instance.Status.Conditions {
		changes = append(changes, condition.LastTransitionTime.Time)
	}
	return time.Until(slices.MaxFunc(changes, time.Time.Compare).Add(cmp.Or(grace, defaultGracePeriod)))
}
