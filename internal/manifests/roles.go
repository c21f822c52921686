package manifests

import (
	"maps"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/rbac"
)

// roles returns a role and its binding for the cluster and for each namespace that has rules.
func roles(g rbac.Grants, opts Options, name string, subject rbacv1.Subject) []client.Object {
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	ref := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	subjects := []rbacv1.Subject{subject}

	var objects []client.Object
	for _, namespace := range slices.Sorted(maps.Keys(g)) {
		if namespace == rbac.ClusterWide {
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

func hubGrants(opts Options) rbac.Grants {
	g := opts.HubGrants()
	g.Add(opts.Namespace,
		rbac.Rule(coordinationv1.GroupName, "leases", "create"),
		rbac.Rule(coordinationv1.GroupName, "leases", "get update", opts.Name),
		rbac.Rule("", "events", "create patch"))
	if opts.UsesSpokes() && opts.SpokeCredentials == "" {
		g.Add(opts.KueueNamespace, rbac.Rule("", "secrets", "get", opts.KubeconfigSecrets...))
	}
	return g
}
