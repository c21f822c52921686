package staleprovisionstatus

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/spec"
	standin "github.com/spokeproof/spokeproof/framework/standins/siteconfig"
)

// migration is one way for an installed cluster to reach a new hub ahead of its ClusterInstance.
type migration struct {
	// alreadyApplied makes the operator the manager of the ClusterDeployment's fields, as an earlier attempt would.
	alreadyApplied bool
	// suppressed lists the ClusterDeployment in the instance's suppressedManifests.
	suppressed bool
	// secretLate creates the pull Secret only after the instance has failed validation.
	secretLate bool
}

// silentMigrations are those in which the operator does not write the ClusterDeployment again.
var silentMigrations = []struct {
	when   string
	labels Labels
	migration
}{
	{"after the report's steps, with the ClusterDeployment's fields already the operator's (inferred)", spec.Headline, migration{alreadyApplied: true, secretLate: true}},
	{"when the ClusterDeployment's fields are already the operator's and validation never fails", nil, migration{alreadyApplied: true}},
	{"when the ClusterDeployment is a suppressed manifest", nil, migration{suppressed: true}},
}

func (s *site) migrate(ctx SpecContext, m migration) {
	GinkgoHelper()
	By("copying the cluster's objects to the hub, with their status")
	s.copyToHub(ctx, s.fixture("managedcluster"))
	s.copyToHub(ctx, s.fixture("imageclusterinstall"))
	if deployment := s.fixture("clusterdeployment"); m.alreadyApplied {
		s.applyAsOperator(ctx, deployment)
	} else {
		s.copyToHub(ctx, deployment)
	}
	s.settle(ctx, s.deployment)
	s.migratedVersion = s.deployment.ResourceVersion

	By("creating the ClusterInstance")
	var suppressed []string
	if m.suppressed {
		suppressed = []string{"ClusterDeployment"}
	}
	if m.secretLate {
		s.createInstance(ctx, suppressed...)
		Eventually(ctx, s.Hub.Object(s.instance)).Should(
			spec.HaveCondition(siteconfig.ConditionValidated, metav1.ConditionFalse, siteconfig.ReasonFailed))
		By("creating the missing pull Secret")
		s.createPullSecret(ctx)
	} else {
		s.createPullSecret(ctx)
		s.createInstance(ctx, suppressed...)
	}
	s.awaitRendered(ctx)
}

func (s *site) copyToHub(ctx SpecContext, original *unstructured.Unstructured) {
	GinkgoHelper()
	s.Hub.Create(ctx, original.DeepCopy())
	Expect(s.Hub.Client.Status().Patch(ctx, original, client.Merge)).To(Succeed())
}

func (s *site) applyAsOperator(ctx SpecContext, deployment *unstructured.Unstructured) {
	GinkgoHelper()
	rendered := deployment.DeepCopy()
	unstructured.RemoveNestedField(rendered.Object, "status")
	unstructured.RemoveNestedField(rendered.Object, "spec", "installed")
	Expect(s.Hub.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(rendered), client.FieldOwner(standin.FieldManager))).To(Succeed())
	Expect(s.Hub.Client.Patch(ctx, rendered, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"installed":true}}`)))).To(Succeed())
	Expect(s.Hub.Client.Status().Patch(ctx, deployment, client.Merge)).To(Succeed())
}
