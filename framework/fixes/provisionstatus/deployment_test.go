package provisionstatus

import (
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
)

// A choice that depended on the list's order, or changed once it was recorded, would be a write loop.
func TestChoiceOfDeploymentIsStable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "b", "c", "d", "e"}
	for range 1000 {
		var labelled []client.Object
		for _, i := range random.Perm(len(names))[:random.IntN(len(names))] {
			deployment := deploymentMetadata()
			deployment.Name, deployment.CreationTimestamp = names[i], metav1.Unix(random.Int64N(2), 0)
			if random.IntN(4) == 0 {
				deployment.DeletionTimestamp = new(metav1.Unix(2, 0))
			}
			labelled = append(labelled, deployment)
		}
		instance := &siteconfig.ClusterInstance{}
		instance.Spec.ClusterName = names[random.IntN(len(names))]
		instance.Status.ClusterDeploymentRef = &corev1.LocalObjectReference{Name: names[random.IntN(len(names))]}

		chosen := chooseDeployment(instance, labelled)
		if chosen == nil {
			if slices.ContainsFunc(labelled, func(d client.Object) bool { return !deleting(d) }) {
				t.Fatalf("chose none of %v", labelled)
			}
			continue
		}
		slices.Reverse(labelled)
		reordered := chooseDeployment(instance, labelled)
		instance.Status.ClusterDeploymentRef.Name = chosen.GetName()
		if recorded := chooseDeployment(instance, labelled); deleting(chosen) || reordered != chosen || recorded != chosen {
			t.Fatalf("chose %v, then %v in reverse order, then %v once recorded", chosen, reordered, recorded)
		}
	}
}
