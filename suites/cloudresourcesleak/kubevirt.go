package cloudresourcesleak

import (
	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/spec"
)

var _ = Describe("Destroying a KubeVirt hosted cluster with --destroy-cloud-resources", spec.For(catalog.CloudResourcesLeak()), func() {
	var c *cluster

	Context("on external infrastructure", spec.Headline, func() {
		var cloudResources []client.Object
		var internalService *corev1.Service

		BeforeEach(func(ctx SpecContext) {
			s := newScenario(ctx)
			s.awaitNamespace = true
			c = s.kubeVirtOnExternalInfra("kubevirt")
			s.start(ctx)

			pod := c.Pod(c.claim, fleet.ShellImage, "sleep 3600")
			loadBalancer, snapshot := c.Service("public", corev1.ServiceTypeLoadBalancer), c.Snapshot(c.claim)
			internalService = c.Service("internal", corev1.ServiceTypeClusterIP)
			c.run(ctx, pod)
			c.guest.Create(ctx, loadBalancer, snapshot, internalService)
			cloudResources = []client.Object{pod, loadBalancer, snapshot}
		})

		It("never asks for cleanup, and leaves the guest's PVC and its DataVolume behind", spec.Reproduce, func(ctx SpecContext) {
			c.destroy(ctx, false, destroyCloudResources)

			c.expectLeak(ctx)
			expectUntouched(ctx, c.guest, cloudResources...)
		})

		It("asks for cleanup, which removes the guest's PVC and its DataVolume", spec.Fix, func(ctx SpecContext) {
			c.destroy(ctx, spec.FixesOn(), destroyCloudResources)

			c.expectCleanup(ctx)
			expectGone(ctx, c.guest, cloudResources...)
			expectUntouched(ctx, c.guest, internalService)
		})
	})

	Context("on local infrastructure", func() {
		BeforeEach(func(ctx SpecContext) {
			c = newScenario(ctx).cluster(hypershift.KubeVirt)
		})

		It("never asks for cleanup, and leaves the guest's PVC behind", spec.Reproduce, func(ctx SpecContext) {
			c.awaitNamespace = true
			c.start(ctx)

			c.destroy(ctx, false, destroyCloudResources)

			c.expectLeak(ctx)
			By("finding the DataVolume swept away with the control plane's namespace")
			expectGone(ctx, c.management, c.DataVolume(c.claim))
		})

		It("asks for cleanup, which removes the guest's PVC", spec.Fix, func(ctx SpecContext) {
			c.start(ctx)

			c.destroy(ctx, spec.FixesOn(), destroyCloudResources)

			c.expectCleanup(ctx)
		})
	})
})
