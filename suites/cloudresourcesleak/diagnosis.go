package cloudresourcesleak

import (
	"context"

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

func (c *cluster) haveOrphanedDisk() types.GomegaMatcher {
	return ConsistOf(And(
		HaveField("Cluster", c.infra.Name),
		HaveField("Object.Name", c.DataVolume(c.claim).Name),
		HaveField("Confidence", report.High),
		HaveField("SizeBytes", c.claim.Spec.Resources.Requests.Storage().Value())))
}
