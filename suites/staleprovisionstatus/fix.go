package staleprovisionstatus

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
	"github.com/spokeproof/spokeproof/framework/spec"
	standin "github.com/spokeproof/spokeproof/framework/standins/siteconfig"
)

var _ = Describe("The ClusterInstance of a migrated cluster", spec.For(catalog.StaleProvisionStatus()), func() {
	for _, silent := range silentMigrations {
		It("shows Completed with the fixed event mapping "+silent.when, spec.Fix, silent.labels, func(ctx SpecContext) {
			s := newSite(ctx, unlessOff(fixedMapping))
			s.migrate(ctx, silent.migration)

			s.expectFixed(ctx)
			Expect(spec.Get(ctx, s.Hub, s.deployment).ResourceVersion).To(Equal(s.migratedVersion),
				"the ClusterDeployment was written again, which heals with no fix")
		})

		It("shows Completed with the healer beside the unmodified operator "+silent.when, spec.Fix, func(ctx SpecContext) {
			s := newSite(ctx, unlessOff(deployedHealer))
			s.migrate(ctx, silent.migration)

			s.expectFixed(ctx)
			Expect(spec.Get(ctx, s.Hub, s.deployment).Annotations).To(HaveKey(provisionstatus.TouchedAnnotation))
		})
	}

	It("shows Completed when the healer is deployed on a hub where it is already stale", spec.Fix, func(ctx SpecContext) {
		s := newSite(ctx, noRemedy)
		s.migrate(ctx, migration{alreadyApplied: true})
		Expect(s.columns(ctx)).To(Equal(empty))

		s.manage(ctx, func(mgr manager.Manager) error {
			return unlessOff(deployedHealer)(mgr, &standin.Options{Namespaces: []string{s.instance.Namespace}})
		})
		s.expectFixed(ctx)
	})
})

// expectFixed is called once the operator has settled, so without a fix the columns are already final.
func (s *site) expectFixed(ctx SpecContext) {
	GinkgoHelper()
	if !spec.FixesOn() {
		shown, err := s.columns(ctx)
		Expect(err).NotTo(HaveOccurred())
		if shown == empty {
			spec.BugShows(fmt.Sprintf("PROVISIONSTATUS and PROVISIONDETAILS of ClusterInstance %s/%s are empty, "+
				"although its templates are applied and its ClusterDeployment is installed", s.instance.Namespace, s.instance.Name))
		}
	}
	Eventually(ctx, s.columns).Should(Equal(completed))
	Expect(spec.Get(ctx, s.Hub, s.instance).Status.ClusterDeploymentRef).To(HaveField("Name", s.deployment.Name))
	Expect(s.findings(ctx)).To(BeEmpty())
}
