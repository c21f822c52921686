// Package provisionstatus fixes stale-provision-status (ACM-30743): a ClusterInstance that is created after its
// ClusterDeployment never gets a Provisioned condition.
//
// The SiteConfig operator writes that condition when it reconciles the ClusterDeployment. It maps a ClusterInstance's
// events to the ClusterDeployment through status.clusterDeploymentRef, which only that same reconciliation sets.
//
// For operator authors, [EnqueueDeployment] is an event mapping that does not depend on the reference, and
// [SyncStatus] is a status function that is safe beside other writers. Both work on upstream's own types.
//
// For a hub that runs the unmodified operator, [AddHealer] adds a controller that annotates the ClusterDeployment of
// each stale ClusterInstance once, which wakes the operator. [Heal] does the same in one pass, and [HealerRules] is
// the RBAC for both.
//
// Nothing here registers a type in the caller's scheme. Every write is a patch with a resourceVersion precondition.
package provisionstatus
