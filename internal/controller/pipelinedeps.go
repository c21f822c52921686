package controller

import (
	"context"
	"errors"
	"path"

	"github.com/spf13/pflag"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// PipelineDeps names the fix for pipeline-not-on-spoke and run-name-collision.
const PipelineDeps = "pipelinedeps"

const definitions = "pipelines tasks stepactions"

var pipelineDepsFix = fix{
	name:  PipelineDeps,
	does:  "keep a run off a spoke until that has what the run needs, and no other run of its name",
	flags: pipelineDepsFlags,
	validate: func(s Settings) (err error) {
		// The library reads these zero values as its defaults, which is not what someone who types them means.
		if s.Deadline == 0 {
			err = errors.New("the deadline must be more than zero")
		}
		if s.ControllerName == "" || s.KueueNamespace == "" {
			err = errors.Join(err, errors.New("the controller name and Kueue's namespace must not be empty"))
		}
		return errors.Join(err, s.pipelineDeps().Validate())
	},
	run: func(ctx context.Context, hub *rest.Config, opts Options) error {
		deps := opts.pipelineDeps()
		deps.Metrics, deps.SpokeConfig = opts.Metrics, opts.SpokeConfig
		return pipelinedeps.Run(ctx, hub, deps)
	},
	hubRules:   pipelineDepsHubRules,
	spokeRules: pipelineDepsSpokeRules,
	// Queues wait for this fix, so it stays on for as long as it can answer for any run.
	optional: func(p permission) bool {
		return p.Group != kueueGroup && (p.Resource != "pipelineruns" || p.Verb != "get")
	},
	whileOff: "A ClusterQueue that lists its AdmissionCheck admits nothing meanwhile",
}

func (s Settings) pipelineDeps() pipelinedeps.Options {
	return pipelinedeps.Options{
		ControllerName: s.ControllerName, Namespaces: s.Namespaces, Deadline: s.Deadline,
		KueueNamespace: s.KueueNamespace, Policy: s.Policy,
	}
}

func pipelineDepsFlags(f *pflag.FlagSet, s *Settings) {
	f.StringVar(&s.ControllerName, "controller-name", s.ControllerName, "serve the spokes' AdmissionChecks with this controller `NAME`")
	f.DurationVar(&s.Deadline, "deadline", s.Deadline, "fail a run that has been blocked on every spoke for this long")
	PolicyFlags(f, &s.Policy)
}

// PolicyFlags adds the flags that say what may be copied. "preflight" takes them too.
func PolicyFlags(f *pflag.FlagSet, policy *pipelinedeps.Policy) {
	objects := func(list *[]pipelinedeps.Objects) pflag.Value {
		return pairs[pipelinedeps.Objects]{
			list: list, form: "NAMESPACE/NAME",
			join: func(namespace, name string) pipelinedeps.Objects {
				return pipelinedeps.Objects{Namespace: namespace, Name: name}
			},
			split: func(o pipelinedeps.Objects) (string, string) { return o.Namespace, o.Name },
		}
	}
	secrets := pairs[pipelinedeps.SecretGrant]{
		list: &policy.Secrets, form: "NAMESPACE/SPOKE",
		join: func(namespace, spoke string) pipelinedeps.SecretGrant {
			return pipelinedeps.SecretGrant{Namespace: namespace, Spoke: spoke}
		},
		split: func(g pipelinedeps.SecretGrant) (string, string) { return g.Namespace, g.Spoke },
	}
	f.Var(secrets, "allow-secrets", "let a namespace's labelled Secrets go to a spoke; SPOKE may be a pattern; repeatable")
	f.Var(objects(&policy.ServiceAccounts), "copy-service-account", "copy this ServiceAccount to a spoke that lacks it; NAME may be a pattern; repeatable")
	f.Var(objects(&policy.SharedDefinitions), "copy-definition", "copy this Pipeline, Task or StepAction for runs in other namespaces; NAME may be a pattern; repeatable")
	f.StringSliceVar(&policy.PerClusterConfigMaps, "per-cluster-configmap", policy.PerClusterConfigMaps, "never copy or compare the ConfigMaps that match `PATTERN`; repeatable")
	f.BoolVar(&policy.RequireExistingClaims, "require-existing-claims", policy.RequireExistingClaims, "block a run on a spoke that lacks its claim, and create none")
}

func pipelineDepsHubRules(s Settings, g grantSet) {
	if !s.Policy.RequireExistingClaims {
		g.add(clusterWide, policyRule("storage.k8s.io", "storageclasses", "list"))
	}
	g.addToEach(s.Namespaces,
		policyRule(kueueGroup, "workloads", "get list watch"),
		policyRule(tektonGroup, "pipelineruns", "get watch"),
		policyRule("", "configmaps persistentvolumeclaims serviceaccounts", "get watch"))
	addResolverRules(g)
	for _, grant := range s.Policy.Secrets {
		g.add(grant.Namespace, policyRule("", "secrets", "get"))
	}
}

// addResolverRules lets the fix follow the cluster resolver, which can name a definition in any namespace.
func addResolverRules(g grantSet) {
	g.add(clusterWide, policyRule(tektonGroup, definitions, "get watch"))
	// The ConfigMap's namespace depends on how Tekton was installed.
	g.add(clusterWide, policyRule("", "configmaps", "get watch", rundeps.ResolverConfigMap))
}

// addCheckRules lets a fix answer an AdmissionCheck. A ClusterQueue serves every namespace and each of its Workloads
// needs an answer, so these cannot be narrowed.
func addCheckRules(g grantSet) {
	g.add(clusterWide,
		policyRule(kueueGroup, "admissionchecks", "list watch"),
		policyRule(kueueGroup, "workloads", "get list watch"),
		policyRule(kueueGroup, "admissionchecks/status workloads/status", "patch"))
}

func pipelineDepsSpokeRules(s ManifestOptions, g grantSet) error {
	// A copy is shared with patch, and replaced with delete and create.
	const copying = "create patch delete"
	addCheckRules(g)
	addResolverRules(g)
	g.addToEach(s.Namespaces,
		policyRule(tektonGroup, definitions, copying),
		policyRule(tektonGroup, "pipelineruns", "get watch"),
		policyRule("", "configmaps", "get watch "+copying),
		policyRule("", "persistentvolumeclaims serviceaccounts", "get watch"))
	if !s.Policy.RequireExistingClaims {
		g.add(clusterWide, policyRule("storage.k8s.io", "storageclasses", "list"))
		g.addToEach(s.Namespaces, policyRule("", "persistentvolumeclaims", "create"))
	}
	for _, accounts := range s.Policy.ServiceAccounts {
		g.add(accounts.Namespace, policyRule("", "serviceaccounts", copying))
	}
	for _, shared := range s.Policy.SharedDefinitions {
		g.add(shared.Namespace, policyRule(coordinationv1.GroupName, "leases", "get list create delete"))
		if len(s.Namespaces) > 0 {
			g.add(shared.Namespace, policyRule(tektonGroup, definitions, copying))
		}
	}
	for _, namespace := range s.CheckSecrets {
		g.add(namespace, policyRule("", "secrets", "get"))
	}
	for _, grant := range s.Policy.Secrets {
		if grant.Spoke != "*" && s.Spoke == "" {
			return errors.New("the right to write Secrets differs from spoke to spoke: say with --spoke which one this is")
		}
		// A spoke that may not have a Secret must still be seen to lack it, or it could win the run.
		g.add(grant.Namespace, policyRule("", "secrets", "get"))
		if allowed, _ := path.Match(grant.Spoke, s.Spoke); allowed {
			g.add(grant.Namespace, policyRule("", "secrets", copying))
		}
	}
	return nil
}
