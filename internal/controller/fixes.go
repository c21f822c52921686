package controller

import (
	"context"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fixes are all that a hub can deploy. A new one adds its line here.
var fixes = []fix{
	pipelineDepsFix,
	healerFix,
	cancellationFix,
	runNameFix,
	spokePrepFix,
	dispatchGuardFix,
}

// fix is all that the controller, its flags and its manifests know of one fix. Any function but run may be nil.
type fix struct {
	// name is also the flag that switches it, and does completes "when it is on, it will ...".
	name, does string
	// optIn is true if it is off unless the admin turns it on. Every fix since the first release is.
	optIn    bool
	flags    func(*pflag.FlagSet, *Settings)
	validate func(Settings) error
	// run runs on the leader. It ends with its context, and may then be called again.
	run        func(context.Context, *rest.Config, Options) error
	hubRules   func(Settings, grantSet)
	spokeRules func(ManifestOptions, grantSet) error
	// hubObjects are applied beside the Deployment.
	hubObjects func(Settings) []client.Object
	// optional reports whether the fix is better on than off without one of its hubRules' permissions.
	optional func(permission) bool
	// whileOff is what an admin must know, beyond that the bug is back, when the fix has turned itself off.
	whileOff string
}

const (
	kueueGroup  = "kueue.x-k8s.io"
	tektonGroup = "tekton.dev"
)

func (s Settings) enabled() []fix {
	return slices.DeleteFunc(slices.Clone(fixes), func(f fix) bool { return !s.Fixes.Has(f.name) })
}

// running leaves out pipelinedeps where the dispatch guard runs it as one of its checks.
func (s Settings) running() []fix {
	return slices.DeleteFunc(s.enabled(), func(f fix) bool { return f.name == PipelineDeps && s.Fixes.Has(DispatchGuard) })
}

// UsesSpokes reports whether any fix that is on needs credentials for the spokes.
func (s Settings) UsesSpokes() bool {
	return slices.ContainsFunc(s.enabled(), func(f fix) bool { return f.spokeRules != nil })
}

func (f fix) addHubRules(s Settings, g grantSet) {
	if f.spokeRules != nil {
		g.add(clusterWide, policyRule(kueueGroup, "multikueueclusters", "list watch"))
		g.addToEach(s.Namespaces, policyRule(tektonGroup, "pipelineruns/status", "patch"), policyRule("", "events", "create"))
	}
	if f.hubRules != nil {
		f.hubRules(s, g)
	}
}

// required returns the permissions on the hub without which the fix stays off. No fix stops for want of events.
func (f fix) required(s Settings) []permission {
	g := grantSet{}
	f.addHubRules(s, g)
	return slices.DeleteFunc(g.permissions(), func(p permission) bool { return p.Resource == "events" || f.optional != nil && f.optional(p) })
}
