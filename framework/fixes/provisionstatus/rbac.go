package provisionstatus

import (
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// HealerRules returns the least RBAC under which [AddHealer] and [Heal] work. Grant it in a ClusterRole, or in a Role
// in each of the namespaces that their options name. It does not cover the manager's own leader election.
func HealerRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		{APIGroups: []string{instanceKind.Group}, Resources: []string{"clusterinstances"}, Verbs: []string{"list", "watch"}},
		{APIGroups: []string{deploymentKind.Group}, Resources: []string{"clusterdeployments"}, Verbs: []string{"list", "watch", "patch"}},
		{APIGroups: []string{eventsv1.GroupName}, Resources: []string{"events"}, Verbs: []string{"create", "patch"}},
	}
}
