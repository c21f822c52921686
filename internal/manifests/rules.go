package manifests

import (
	"errors"
	"path"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
)

const (
	kueueGroup  = "kueue.x-k8s.io"
	tektonGroup = "tekton.dev"
	leaseGroup  = "coordination.k8s.io"

	definitions = "pipelines tasks stepactions"
	// copying shares a copy with patch, and replaces one with delete and create.
	copying = "get create patch delete"
)

func hubGrants(opts Options) grants {
	g := grants{}
	g.add(opts.Namespace,
		rule(leaseGroup, "leases", "create"),
		named(rule(leaseGroup, "leases", "get update"), opts.Name),
		rule("", "events", "create patch"))
	if opts.Healer {
		g.addToEach(opts.Namespaces, provisionstatus.HealerRules()...)
	}
	if !opts.PipelineDeps {
		return g
	}

	g.add(clusterWide, rule(kueueGroup, "multikueueclusters", "list watch"))
	if !opts.Policy.RequireExistingClaims {
		g.add(clusterWide, rule("storage.k8s.io", "storageclasses", "list"))
	}
	g.addToEach(opts.Namespaces,
		rule(kueueGroup, "workloads", "get list watch"),
		rule(tektonGroup, "pipelineruns "+definitions, "get"),
		rule(tektonGroup, "pipelineruns/status", "patch"),
		rule("", "configmaps persistentvolumeclaims serviceaccounts", "get"),
		rule("", "events", "create"))
	if len(opts.Namespaces) > 0 {
		for _, shared := range opts.Policy.SharedDefinitions {
			g.add(shared.Namespace, rule(tektonGroup, definitions, "get"))
		}
	}
	for _, grant := range opts.Policy.Secrets {
		g.add(grant.Namespace, rule("", "secrets", "get"))
	}
	if opts.SpokeCredentials == "" {
		g.add(opts.KueueNamespace, named(rule("", "secrets", "get"), opts.KubeconfigSecrets...))
	}
	return g
}

func spokeGrants(opts Options) (grants, error) {
	g := grants{}
	// A ClusterQueue serves every namespace and each of its Workloads needs an answer, and the cluster
	// resolver can name a definition in any namespace. So these cannot be narrowed.
	g.add(clusterWide,
		rule(kueueGroup, "admissionchecks", "list watch"),
		rule(kueueGroup, "workloads", "get list watch"),
		rule(kueueGroup, "admissionchecks/status workloads/status", "patch"),
		rule(tektonGroup, definitions, "get"))
	g.addToEach(opts.Namespaces,
		rule(tektonGroup, definitions, "create patch delete"),
		rule("", "configmaps", copying),
		rule("", "persistentvolumeclaims serviceaccounts", "get"))
	if !opts.Policy.RequireExistingClaims {
		g.add(clusterWide, rule("storage.k8s.io", "storageclasses", "list"))
		g.addToEach(opts.Namespaces, rule("", "persistentvolumeclaims", "create"))
	}
	for _, accounts := range opts.Policy.ServiceAccounts {
		g.add(accounts.Namespace, rule("", "serviceaccounts", "create patch delete"))
	}
	for _, shared := range opts.Policy.SharedDefinitions {
		g.add(shared.Namespace, rule(leaseGroup, "leases", "get list create delete"))
		if len(opts.Namespaces) > 0 {
			g.add(shared.Namespace, rule(tektonGroup, definitions, "create patch delete"))
		}
	}

	for _, namespace := range opts.CheckSecrets {
		g.add(namespace, rule("", "secrets", "get"))
	}
	for _, grant := range opts.Policy.Secrets {
		if grant.Spoke != "*" && opts.Spoke == "" {
			return nil, errors.New("the right to write Secrets differs from spoke to spoke: say with --spoke which one this is")
		}
		// A spoke that may not have a Secret must still be seen to lack it, or it could win the run.
		g.add(grant.Namespace, rule("", "secrets", "get"))
		if allowed, _ := path.Match(grant.Spoke, opts.Spoke); allowed {
			g.add(grant.Namespace, rule("", "secrets", "create patch delete"))
		}
	}
	return g, nil
}

func named(r rbacv1.PolicyRule, names ...string) rbacv1.PolicyRule {
	r.ResourceNames = names
	return r
}
