package cloudresourcesleak

import (
	"context"
	"errors"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/labels"
)

var _ = DescribeTableSubtree("Destroying a hosted cluster", spec.For(catalog.CloudResourcesLeak()),
	func(platform hypershift.PlatformType) {
		spec.UnderFaults(func(ctx SpecContext, in *faults.Injector) string {
			s := newScenario(ctx)
			c := s.cluster(platform)
			s.start(ctx)

			var options teardown.Options
			infrastructure := "there was no infrastructure"
			if slices.Contains(withCallback, platform) {
				infrastructure = "the infrastructure is left"
				options.DestroyInfrastructure = func(context.Context, *unstructured.Unstructured) error {
					infrastructure = "the infrastructure is gone"
					return nil
				}
			}
			if spec.FixesOn() {
				Expect(in.Run(ctx, func(ctx context.Context) error { return c.destroyThrough(ctx, in, options) })).To(Succeed())
			} else {
				c.destroy(ctx, false, destroyCloudResources)
			}
			c.expectCleanup(ctx)
			Expect(in.Wait(ctx)).To(Succeed())
			return "the volume is gone, and " + infrastructure
		})
	},
	Entry("on KubeVirt", Label(labels.Sample), hypershift.KubeVirt),
	Entry("on AWS, under the CLI's finalizer", hypershift.AWS),
)

func (c *cluster) destroyThrough(ctx context.Context, in *faults.Injector, options teardown.Options) error {
	management, err := client.NewWithWatch(in.Config(c.management.Name, c.management.Config), client.Options{})
	if err != nil {
		return err
	}
	result, err := teardown.Destroy(ctx, management, c.Key, options)
	// A second call can come too late to see the cluster, or what its control plane reported, and then says so.
	if in != nil && (errors.Is(err, teardown.ErrNotFound) || errors.Is(err, teardown.ErrCleanupIncomplete) && result.Cleanup == teardown.CleanupUnknown) {
		return nil
	}
	return err
}
