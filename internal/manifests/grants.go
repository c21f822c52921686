package manifests

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const clusterWide = ""

// grants holds rules by namespace.
type grants map[string][]rbacv1.PolicyRule

// rule takes resources and verbs as lists of words.
func rule(group, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
}

func (g grants) add(namespace string, rules ...rbacv1.PolicyRule) {
	for _, r := range rules {
		if !slices.ContainsFunc(g[namespace], func(have rbacv1.PolicyRule) bool { return reflect.DeepEqual(have, r) }) {
			g[namespace] = append(g[namespace], r)
		}
	}
}

// addToEach grants cluster-wide if there are no namespaces.
func (g grants) addToEach(namespaces []string, rules ...rbacv1.PolicyRule) {
	if len(namespaces) == 0 {
		g.add(clusterWide, rules...)
	}
	for _, namespace := range namespaces {
		g.add(namespace, rules...)
	}
}

// objects returns a role and its binding for the cluster and for each namespace that has rules.
func (g grants) objects(opts Options, name string, subject rbacv1.Subject) []client.Object {
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	ref := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	subjects := []rbacv1.Subject{subject}

	var objects []client.Object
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
