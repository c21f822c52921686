package controller

import (
	"errors"
	"maps"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// roles returns a role and its binding for the cluster and for each namespace that has rules.
func roles(g grantSet, opts ManifestOptions, name string, subjects ...rbacv1.Subject) []client.Object {
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	ref := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}

	var objects []client.Object
	if !opts.ClusterWideRBAC {
		if tenant := takeTenantRules(g); len(tenant) > 0 {
			objects = append(objects, &rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: opts.meta("", name+"-tenant"), Rules: tenant})
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(g)) {
		if namespace == clusterWide {
			objects = append(objects,
				&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: opts.meta("", name), Rules: g[namespace]},
				&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: opts.meta("", name), RoleRef: ref("ClusterRole"), Subjects: subjects})
			continue
		}
		objects = append(objects,
			&rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: opts.meta(namespace, name), Rules: g[namespace]},
			&rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: opts.meta(namespace, name), RoleRef: ref("Role"), Subjects: subjects})
	}
	return objects
}

// takeTenantRules removes the cluster-wide rules that would reach into kube-system, and returns them. RBAC cannot
// leave a namespace out, so they go in a role that the admin binds where there are runs.
func takeTenantRules(g grantSet) (tenant []rbacv1.PolicyRule) {
	builtIn := sets.New("configmaps", "persistentvolumeclaims", "secrets", "serviceaccounts")
	g[clusterWide] = slices.DeleteFunc(g[clusterWide], func(rule rbacv1.PolicyRule) bool {
		reaches := (builtIn.HasAny(rule.Resources...) || slices.Contains(rule.Resources, "jobs") && sets.New(rule.Verbs...).HasAny("create", "patch")) && len(rule.ResourceNames) == 0
		if reaches {
			tenant = append(tenant, rule)
		}
		return reaches
	})
	if len(g[clusterWide]) == 0 {
		delete(g, clusterWide)
	}
	return tenant
}

func hubGrants(opts ManifestOptions) grantSet {
	g := grantSet{}
	for _, f := range opts.enabled() {
		f.addHubRules(opts.Settings, g)
	}
	g.add(opts.Namespace,
		policyRule(coordinationv1.GroupName, "leases", "create"),
		policyRule(coordinationv1.GroupName, "leases", "get update", opts.Name),
		policyRule("", "events", "create patch"))
	if opts.UsesSpokes() && opts.SpokeCredentials == "" {
		g.add(opts.KueueNamespace, policyRule("", "secrets", "get", opts.KubeconfigSecrets...))
	}
	return g
}

func spokeGrants(opts ManifestOptions) (g grantSet, err error) {
	g = grantSet{}
	for _, f := range opts.enabled() {
		if f.spokeRules != nil {
			err = errors.Join(err, f.spokeRules(opts, g))
		}
	}
	return g, err
}
