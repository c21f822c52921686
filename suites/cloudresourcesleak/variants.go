package cloudresourcesleak

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/spec"
)

var _ = DescribeTableSubtree("Destroying a hosted cluster with --destroy-cloud-resources", spec.For(catalog.CloudResourcesLeak()),
	func(platform hypershift.PlatformType, finalizers ...string) {
		var c *cluster

		BeforeEach(func(ctx SpecContext) {
			s := newScenario(ctx)
			c = s.cluster(platform)
			c.Finalizers = finalizers
			s.start(ctx)
		})

		It("never asks for cleanup, and leaves the guest's PVC behind", spec.Reproduce, func(ctx SpecContext) {
			c.destroy(ctx, false, destroyCloudResources)
			c.expectLeak(ctx)
		})

		It("asks for cleanup, which removes the guest's PVC", spec.Fix, func(ctx SpecContext) {
			c.destroy(ctx, spec.FixesOn(), destroyCloudResources)
			c.expectCleanup(ctx)
		})
	},
	Entry("on Agent, which has no destroy callback", hypershift.Agent),
	Entry("on GCP, which has no destroy callback", hypershift.GCP),
	Entry("on None, which has no destroy callback", hypershift.None),
	Entry("on AWS, with the CLI's finalizer left by an earlier run", hypershift.AWS, hypershift.DestroyFinalizer),
)
