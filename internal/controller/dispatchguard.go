package controller

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/fixes/dispatchguard"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// DispatchGuard names the fix for the bugs in MultiKueue's dispatch of any kind of job.
const DispatchGuard = "dispatch-guard"

var dispatchGuardFix = fix{
	name:  DispatchGuard,
	does:  "keep MultiKueue from restarting, rerunning or stranding work of any kind",
	optIn: true,
	flags: func(f *pflag.FlagSet, s *Settings) {
		f.StringSliceVar(&s.GuardedResources, "guarded-resource", s.GuardedResources,
			"let the dispatch guard also check jobs of this `RESOURCE.GROUP`, beside Jobs and PipelineRuns; repeatable")
	},
	validate: func(s Settings) error {
		for _, resource := range s.GuardedResources {
			if len(validation.IsDNS1123Subdomain(resource)) > 0 {
				return fmt.Errorf("the guarded resource %q is not of the form RESOURCE.GROUP, such as jobsets.jobset.x-k8s.io", resource)
			}
		}
		return nil
	},
	run: func(ctx context.Context, hub *rest.Config, opts Options) error {
		guard := dispatchguard.Options{Namespaces: opts.Namespaces, KueueNamespace: opts.KueueNamespace, SpokeConfig: opts.SpokeConfig, Metrics: opts.Metrics}
		if opts.Fixes.Has(PipelineDeps) {
			guard.PipelineDeps = new(opts.pipelineDeps())
		}
		return dispatchguard.Run(ctx, hub, guard)
	},
	hubRules: func(s Settings, g grantSet) {
		g.add(clusterWide, policyRule(kueueGroup, "admissionchecks multikueueconfigs", "list watch"))
		g.add(s.KueueNamespace, policyRule("", "configmaps", "get", upstream.ConfigMapName))
		g.addToEach(s.Namespaces,
			policyRule(kueueGroup, "workloads", "get list watch patch"),
			policyRule(kueueGroup, "workloads/status", "patch"),
			policyRule("batch", "jobs/status", "patch"))
		for _, resource := range s.guarded() {
			g.addToEach(s.Namespaces, policyRule(resource.Group, resource.Resource, "get"))
		}
	},
	spokeRules: func(s ManifestOptions, g grantSet) error {
		addCheckRules(g)
		g.add(clusterWide, policyRule("batch", "jobs", "list watch"))
		g.addToEach(s.Namespaces, policyRule(kueueGroup, "workloads", "patch"), policyRule("batch", "jobs jobs/status", "patch"))
		for _, resource := range s.guarded() {
			// RBAC has no verb for a dry run.
			g.addToEach(s.Namespaces, policyRule(resource.Group, resource.Resource, "get watch create"))
		}
		return nil
	},
	// Queues wait for this fix, so it stays on for as long as it can answer.
	optional: func(p permission) bool {
		return p.Resource != "multikueueclusters" && (p.Resource != "workloads" || p.Verb == "patch")
	},
	whileOff: "A ClusterQueue that lists its AdmissionCheck, or that of pipelinedeps, admits nothing meanwhile",
}

func (s Settings) guarded() []schema.GroupResource {
	resources := []schema.GroupResource{{Group: "batch", Resource: "jobs"}, {Group: tektonGroup, Resource: "pipelineruns"}}
	for _, resource := range s.GuardedResources {
		resources = append(resources, schema.ParseGroupResource(resource))
	}
	return resources
}
