package cloudresourcesleak

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
	standin "github.com/spokeproof/spokeproof/framework/standins/hypershift"
)

// The platforms that have a destroy command, by whether it has a callback for their infrastructure.
var (
	withCallback    = []hypershift.PlatformType{hypershift.AWS, hypershift.Azure, hypershift.OpenStack, hypershift.PowerVS}
	withoutCallback = []hypershift.PlatformType{hypershift.KubeVirt, hypershift.Agent, hypershift.GCP, hypershift.None}
)

// flag is the value of --destroy-cloud-resources.
type flag bool

const (
	destroyCloudResources flag = true
	keepCloudResources    flag = false
)

// destroy runs the fixed or the faulty destroy command, and expects it to report success.
func (c *cluster) destroy(ctx context.Context, fixed bool, cloudResources flag) {
	GinkgoHelper()
	hasCallback := slices.Contains(withCallback, c.Platform)
	if !fixed {
		By("destroying " + c.Key.Name + " with the faulty client")
		opts := standin.DestroyOptions{CloudResources: bool(cloudResources)}
		if hasCallback {
			opts.Infrastructure = func(context.Context) error { return nil }
		}
		Expect(standin.Destroy(ctx, c.management.Client, c.Key, opts)).To(Succeed())
		return
	}

	By("destroying " + c.Key.Name + " with teardown.Destroy")
	opts := teardown.Options{NoCleanup: !bool(cloudResources), Progress: func(message string) { GinkgoWriter.Println(message) }}
	if hasCallback {
		opts.DestroyInfrastructure = func(context.Context, *unstructured.Unstructured) error { return nil }
	}
	result, err := teardown.Destroy(ctx, c.management.Client, c.Key, opts)
	Expect(err).NotTo(HaveOccurred())
	Expect(result.Gone).To(BeTrue())
}
