package staleprovisionstatus

import (
	"context"
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/spec"
	standin "github.com/spokeproof/spokeproof/framework/standins/siteconfig"
)

var _ = Describe("A ClusterInstance", spec.For(catalog.StaleProvisionStatus()), func() {
	spec.WithAndWithoutFix("goes from Unknown through InProgress to Completed in a fresh install", func(ctx SpecContext, fix bool) {
		s := newSite(ctx, bothIf(fix))
		machine := s.startInstall(ctx)
		machine <- nil
		Eventually(ctx, s.columns).Should(Equal(completed))
		Expect(s.findings(ctx)).To(BeEmpty())
	})

	spec.WithAndWithoutFix("shows Failed when a fresh install fails", func(ctx SpecContext, fix bool) {
		s := newSite(ctx, bothIf(fix))
		machine := s.startInstall(ctx)
		machine <- errors.New("the machine did not boot")
		Eventually(ctx, s.columns).Should(Equal(failed))
		Expect(s.findings(ctx)).To(BeEmpty())
	})

	for _, copied := range []struct {
		when string
		migration
	}{
		{"after the report's literal steps", migration{secretLate: true}},
		{"when validation never fails", migration{}},
	} {
		spec.WithAndWithoutFix("shows Completed, as a first apply to a copied ClusterDeployment is stored, "+copied.when, func(ctx SpecContext, fix bool) {
			s := newSite(ctx, bothIf(fix))
			s.migrate(ctx, copied.migration)

			Expect(s.columns(ctx)).To(Equal(completed))
			Expect(s.findings(ctx)).To(BeEmpty())
			Expect(s.deployment.ManagedFields).To(ContainElement(HaveField("Manager", standin.FieldManager)))
		})
	}

	spec.WithAndWithoutFix("shows Completed once its migrated ClusterDeployment is annotated", func(ctx SpecContext, fix bool) {
		s := newSite(ctx, bothIf(fix))
		s.migrate(ctx, migration{alreadyApplied: true})

		s.annotate(ctx, s.deployment)
		Expect(s.columns(ctx)).To(Equal(completed))
		Expect(s.findings(ctx)).To(BeEmpty())
	})

	spec.WithAndWithoutFix("never adopts a ClusterDeployment that is labelled for another", func(ctx SpecContext, fix bool) {
		owner := newSite(ctx, bothIf(fix))
		owner.migrate(ctx, migration{})

		By("creating a second ClusterInstance with the same cluster name")
		other := owner.sibling("other")
		other.createInstance(ctx, "BareMetalHost", "ClusterDeployment", "ImageClusterInstall", "KlusterletAddonConfig", "ManagedCluster")
		other.awaitRendered(ctx)
		other.annotate(ctx, other.deployment)

		Expect(other.columns(ctx)).To(Equal(empty))
		Expect(spec.Get(ctx, other.Hub, other.instance).Status.ClusterDeploymentRef).To(BeNil())
		Expect(owner.columns(ctx)).To(Equal(completed))
		Expect(owner.findings(ctx)).To(BeEmpty())
	})
})

// startInstall takes a new cluster as far as InProgress. The installation ends with the result sent to the channel.
func (s *site) startInstall(ctx SpecContext) chan<- error {
	GinkgoHelper()
	s.createPullSecret(ctx)
	s.createInstance(ctx)
	s.awaitRendered(ctx)
	Expect(s.columns(ctx)).To(Equal(waiting))
	Expect(s.findings(ctx)).To(BeEmpty())

	By("starting Hive")
	machine := make(chan error, 1)
	s.manage(ctx, func(mgr manager.Manager) error {
		return standin.AddHive(mgr, standin.HiveOptions{Install: func(ctx context.Context, _ types.NamespacedName) error {
			select {
			case result := <-machine:
				return result
			case <-ctx.Done():
				return ctx.Err()
			}
		}})
	})
	Eventually(ctx, s.columns).Should(Equal(inProgress))
	return machine
}
