package cloudresourcesleak

import (
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/spec"
)

var _ = Describe("Destroying a hosted cluster", spec.For(catalog.CloudResourcesLeak()), func() {
	annotated := map[string]string{hypershift.CleanupAnnotation: "true"}
	haveCLIFinalizer := ContainElement(HaveField("Object.GetFinalizers()", ContainElement(hypershift.DestroyFinalizer)))

	spec.WithAndWithoutFix("cleans up on AWS, which has a destroy callback", func(ctx SpecContext, fix bool) {
		s := newScenario(ctx)
		c := s.cluster(hypershift.AWS)
		s.start(ctx)

		c.destroy(ctx, fix, destroyCloudResources)

		c.expectCleanup(ctx)
		Expect(lifeOf(ctx, s.management, c.HostedCluster())).To(haveCLIFinalizer)
	})

	spec.WithAndWithoutFix("leaks on every platform with the flag off", func(ctx SpecContext, fix bool) {
		s := newScenario(ctx)
		for _, platform := range slices.Concat(withCallback, withoutCallback) {
			s.cluster(platform)
		}
		s.start(ctx)

		var destroying sync.WaitGroup
		for _, c := range s.clusters {
			destroying.Go(func() {
				defer GinkgoRecover()
				c.destroy(ctx, fix, keepCloudResources)
			})
		}
		destroying.Wait()

		for _, c := range s.clusters {
			c.expectLeak(ctx)
		}
		// With local infrastructure, nothing outlasts the cluster for a diagnosis to find.
		Expect(s.findings(ctx)).To(BeEmpty())
	})

	spec.WithAndWithoutFix("cleans up a KubeVirt cluster that was annotated beforehand", func(ctx SpecContext, fix bool) {
		s := newScenario(ctx)
		c := s.kubeVirtOnExternalInfra("kubevirt")
		c.Annotations = annotated
		s.start(ctx)

		c.destroy(ctx, fix, destroyCloudResources)

		c.expectCleanup(ctx)
	})

	spec.WithAndWithoutFix("spares a neighbour's DataVolume in the same infrastructure namespace", func(ctx SpecContext, fix bool) {
		s := newScenario(ctx)
		c, neighbour := s.kubeVirtOnExternalInfra("doomed"), s.kubeVirtOnExternalInfra("neighbour")
		// Cleanup has to run with either client, or the neighbour would be in no danger.
		c.Annotations, neighbour.Annotations = annotated, annotated
		s.start(ctx)

		c.destroy(ctx, fix, destroyCloudResources)

		c.expectCleanup(ctx)
		expectUntouched(ctx, s.infra, neighbour.DataVolume(neighbour.claim))
		expectUntouched(ctx, s.guest, neighbour.claim, neighbour.Volume(neighbour.claim))
		expectUntouched(ctx, s.management, neighbour.HostedCluster(), neighbour.ControlPlane())
	})

	spec.WithAndWithoutFix("never puts the CLI's finalizer on a KubeVirt cluster", func(ctx SpecContext, fix bool) {
		s := newScenario(ctx)
		c := s.kubeVirtOnExternalInfra("kubevirt")
		s.start(ctx)

		c.destroy(ctx, fix, destroyCloudResources)

		Expect(lifeOf(ctx, s.management, c.HostedCluster())).NotTo(haveCLIFinalizer)
		// Without the fix, this is the ticket's own scenario.
		if fix {
			Expect(c.findings(ctx)).To(BeEmpty())
		} else {
			Expect(c.findings(ctx)).To(c.haveOrphanedDisk())
		}
	})
})
