package staleprovisionstatus

import (
	"context"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnosed"
)

// findings is what "spokeproof diagnose" says of the site, live and from a dump alike.
func (s *site) findings(ctx context.Context) ([]report.Finding, error) {
	return diagnosed.Scope{
		Bugs: []catalog.Bug{catalog.StaleProvisionStatus()}, Hub: s.Hub.Cluster, Namespaces: []string{s.instance.Namespace},
		Kinds: []schema.GroupVersionKind{siteconfig.GroupVersion.WithKind("ClusterInstance"), hive.GroupVersion.WithKind("ClusterDeployment")},
	}.Findings(ctx)
}

func (s *site) beDiagnosed() types.GomegaMatcher {
	return ConsistOf(And(HaveField("Object.Name", s.instance.Name), HaveField("Confidence", report.High)))
}
