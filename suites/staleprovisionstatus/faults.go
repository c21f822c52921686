package staleprovisionstatus

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/labels"
	"github.com/spokeproof/spokeproof/suites/internal/deploy"
)

var _ = Describe("The healing of a stale ClusterInstance", spec.For(catalog.StaleProvisionStatus()), Label(labels.Sample), func() {
	spec.UnderFaults(func(ctx SpecContext, in *faults.Injector) string {
		s := newSite(ctx, noRemedy)
		s.migrate(ctx, migration{alreadyApplied: true})
		if spec.FixesOn() {
			settings := controller.DefaultSettings(controller.Healer)
			settings.Namespaces, settings.HealerGracePeriod = []string{s.Name}, 0
			deploy.Fixes(s.Scope, s.Name, settings, in)
		}
		s.expectFixed(ctx)
		Expect(in.Wait(ctx)).To(Succeed())
		mark := spec.Get(ctx, s.Hub, s.deployment).Annotations[provisionstatus.TouchedAnnotation]
		return "Completed, and marked " + strings.ReplaceAll(mark, string(s.instance.UID), "UID")
	})
})
