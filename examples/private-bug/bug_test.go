// A team's own bug: its tool pauses a site by replacing the site's ConfigMap, which drops what others wrote there.
package privatebug_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/spec"
)

func TestMain(m *testing.M) {
	fleet.Supervise()
	m.Run()
}

func TestBugs(t *testing.T) { spec.Run(t) }

var bug = catalog.Bug{ID: "lost-settings", Title: "Pausing a site drops its settings", Area: "acme", Upstream: true, ShownBy: "Kubernetes"}

// pause returns the site's settings after the tool has paused it.
func pause(ctx SpecContext, fix bool, settings map[string]string) map[string]string {
	s := spec.NewScope(ctx)
	name := metav1.ObjectMeta{Namespace: s.Namespace(ctx, s.Name, s.Hub), Name: "site"}
	s.Hub.Create(ctx, &corev1.ConfigMap{ObjectMeta: name, Data: settings})

	paused := &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"paused": "true"}}
	if fix {
		Expect(s.Hub.Client.Patch(ctx, paused, client.Merge)).To(Succeed())
	} else {
		Expect(s.Hub.Client.Update(ctx, paused)).To(Succeed())
	}
	return spec.Get(ctx, s.Hub, paused).Data
}

var _ = Describe("Pausing a site", spec.For(bug), func() {
	It("drops its region", spec.Reproduce, spec.Headline, func(ctx SpecContext) {
		Expect(pause(ctx, false, map[string]string{"region": "eu"})).NotTo(HaveKey("region"))
	})
	It("keeps its region", spec.Fix, spec.Headline, func(ctx SpecContext) {
		if pause(ctx, spec.FixesOn(), map[string]string{"region": "eu"})["region"] != "eu" {
			spec.BugShows("the region is gone")
		}
	})
	spec.WithAndWithoutFix("works if it has no settings", func(ctx SpecContext, fix bool) {
		Expect(pause(ctx, fix, nil)).To(Equal(map[string]string{"paused": "true"}))
	})
})
