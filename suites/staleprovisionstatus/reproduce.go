package staleprovisionstatus

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/spec"
)

var _ = Describe("The ClusterInstance of a migrated cluster", spec.For(catalog.StaleProvisionStatus()), func() {
	for _, silent := range silentMigrations {
		It("has empty provision columns "+silent.when, spec.Reproduce, silent.labels, func(ctx SpecContext) {
			s := newSite(ctx, noRemedy)
			s.migrate(ctx, silent.migration)

			Expect(s.columns(ctx)).To(Equal(empty))
			Expect(s.instance.Status.ClusterDeploymentRef).To(BeNil())
			Expect(s.deployment.ResourceVersion).To(Equal(s.migratedVersion), "the ClusterDeployment was written again")
			Expect(s.findings(ctx)).To(s.beDiagnosed())
		})
	}

	It("keeps its empty columns when it is annotated, and fills them when the ClusterDeployment is", spec.Reproduce, func(ctx SpecContext) {
		s := newSite(ctx, noRemedy)
		s.migrate(ctx, migration{alreadyApplied: true})

		s.annotate(ctx, s.instance)
		Expect(s.columns(ctx)).To(Equal(empty))

		s.annotate(ctx, s.deployment)
		Expect(s.columns(ctx)).To(Equal(completed))
	})
})
