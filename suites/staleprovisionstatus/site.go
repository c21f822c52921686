package staleprovisionstatus

import (
	"bytes"
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/fixtures"
	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/spec"
	standin "github.com/spokeproof/spokeproof/framework/standins/siteconfig"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// site is one cluster's namespace on the hub, with an operator of its own. The operator starts first and is never
// restarted, because a restart replays every ClusterDeployment and so heals the bug.
type site struct {
	*spec.Scope
	operator   *standin.Operator
	instance   *siteconfig.ClusterInstance
	deployment *hive.ClusterDeployment
	// migratedVersion is the deployment's resourceVersion at the end of its migration.
	migratedVersion string
}

func newSite(ctx SpecContext, fix remedy) *site {
	GinkgoHelper()
	s := &site{Scope: spec.NewScope(ctx)}
	namespace := s.Namespace(ctx, s.Name, s.Hub)
	s.instance = &siteconfig.ClusterInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "site"}}
	s.deployment = &hive.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: s.Name}}

	s.manage(ctx, func(mgr manager.Manager) (err error) {
		opts := standin.Options{Namespaces: []string{namespace}}
		if err := fix(mgr, &opts); err != nil {
			return err
		}
		s.operator, err = standin.AddOperator(mgr, opts)
		return err
	})
	return s
}

// sibling returns the same site as seen from another ClusterInstance.
func (s *site) sibling(name string) *site {
	sibling := *s
	sibling.instance = &siteconfig.ClusterInstance{ObjectMeta: metav1.ObjectMeta{Namespace: s.instance.Namespace, Name: name}}
	return &sibling
}

func (s *site) manage(ctx SpecContext, setup func(manager.Manager) error) {
	GinkgoHelper()
	s.Manage(ctx, s.Hub, []string{s.instance.Namespace}, setup)
}

// fixture reads an input, with the cluster and its namespace named after the scope.
func (s *site) fixture(name string) *unstructured.Unstructured {
	GinkgoHelper()
	text, err := fixtures.Read(catalog.StaleProvisionStatus().ID + "/" + name + ".yaml")
	Expect(err).NotTo(HaveOccurred())
	obj := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal(bytes.ReplaceAll(text, []byte("example-cluster"), []byte(s.Name)), obj)).To(Succeed())
	return obj
}

func (s *site) createPullSecret(ctx SpecContext) {
	GinkgoHelper()
	s.Hub.Create(ctx, s.fixture("pull-secret"))
}

func (s *site) createInstance(ctx SpecContext, suppressedManifests ...string) {
	GinkgoHelper()
	instance := s.fixture("clusterinstance")
	instance.SetName(s.instance.Name)
	Expect(unstructured.SetNestedStringSlice(instance.Object, suppressedManifests, "spec", "suppressedManifests")).To(Succeed())
	s.Hub.Create(ctx, instance)
	// The operator's finalizer is what removes the ManagedCluster, so it has to finish while the operator runs.
	suite.DeferRemoval(func(ctx context.Context) error {
		Expect(client.IgnoreNotFound(s.Hub.Client.Delete(ctx, instance))).To(Succeed())
		Eventually(ctx, s.Hub.Object(instance)).Should(spec.BeGone())
		return nil
	})
}

// awaitRendered waits until the operator has done everything that the instance's creation led to.
func (s *site) awaitRendered(ctx SpecContext) {
	GinkgoHelper()
	Eventually(ctx, func(ctx context.Context) (*siteconfig.ClusterInstance, error) {
		return s.instance, s.Hub.Client.Get(ctx, client.ObjectKeyFromObject(s.instance), s.instance)
	}).Should(HaveField("Status.ObservedGeneration", BeEquivalentTo(1)))
	for _, condition := range []string{
		siteconfig.ConditionValidated, siteconfig.ConditionTemplatesRendered,
		siteconfig.ConditionTemplatesValidated, siteconfig.ConditionTemplatesApplied,
	} {
		Eventually(ctx, s.Hub.Object(s.instance)).Should(spec.HaveCondition(condition, metav1.ConditionTrue, siteconfig.ReasonCompleted))
	}
	s.settle(ctx, s.deployment, s.instance)
}

func (s *site) settle(ctx SpecContext, objs ...client.Object) {
	GinkgoHelper()
	for _, obj := range objs {
		Expect(s.operator.Settle(ctx, obj)).To(Succeed())
	}
}

// annotate is `kubectl annotate`, followed by whatever the operator makes of it.
func (s *site) annotate(ctx SpecContext, obj client.Object) {
	GinkgoHelper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"example.com/poked":"true"}}}`))
	Expect(s.Hub.Client.Patch(ctx, obj, patch)).To(Succeed())
	s.settle(ctx, obj)
}
