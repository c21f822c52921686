package cloudresourcesleak

import (
	"context"
	"slices"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/spokeproof/spokeproof/framework/apis/cdi"
	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/diagnosed"
)

// findings is what "spokeproof diagnose" says of the scenario's HostedClusters and external
// infrastructure, live and from a dump alike.
func (s *scenario) findings(ctx context.Context) ([]report.Finding, error) {
	return diagnosed.Scope{
		Bugs: []catalog.Bug{catalog.CloudResourcesLeak()}, Hub: s.management.Cluster, Infra: []*fleet.Cluster{s.infra.Cluster}, Namespaces: []string{s.Name},
		Kinds: []schema.GroupVersionKind{
			hypershift.GroupVersion.WithKind("HostedCluster"), hypershift.GroupVersion.WithKind("HostedControlPlane"),
			cdi.GroupVersion.WithKind("DataVolume"), corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"),
		},
	}.Findings(ctx)
}

// haveOrphanedDisk matches one finding for the whole guest, which names the first of its disks.
func (c *cluster) haveOrphanedDisk() types.GomegaMatcher {
	var (
		names []string
		size  int64
	)
	for _, claim := range c.bound {
		names, size = append(names, c.DataVolume(claim).Name), size+claim.Spec.Resources.Requests.Storage().Value()
	}
	return ConsistOf(And(
		HaveField("Cluster", c.infra.Name),
		HaveField("Object.Name", slices.Min(names)),
		HaveField("Confidence", report.High),
		HaveField("SizeBytes", size)))
}
