package controller

import (
	"cmp"
	"context"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
	"github.com/spokeproof/spokeproof/internal/rbac"
)

// Healer names the fix for stale-provision-status.
const Healer = "healer"

var healerFix = fix{
	name: Healer,
	does: "wake the SiteConfig operator for a ClusterInstance that has no Provisioned condition",
	flags: func(f *pflag.FlagSet, s *Settings) {
		f.DurationVar(&s.HealerGracePeriod, "healer-grace-period", s.HealerGracePeriod, "how long the SiteConfig operator gets to write a status unaided")
	},
	run: func(_ context.Context, mgr manager.Manager, opts Options) error {
		// To the library, zero means its default, and a negative period means none.
		return provisionstatus.AddHealer(mgr, provisionstatus.HealerOptions{Namespaces: opts.Namespaces, GracePeriod: cmp.Or(opts.HealerGracePeriod, -1)})
	},
	hubRules: func(s Settings, g rbac.Grants) { g.AddToEach(s.Namespaces, provisionstatus.HealerRules()...) },
}
