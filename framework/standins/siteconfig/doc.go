// Package siteconfig stands in for the SiteConfig operator, and for the part of Hive that reports on an installation.
//
// [AddOperator] runs the operator's two reconcilers. One validates a ClusterInstance and applies the objects of an
// image-based installation. The other reports a ClusterDeployment's progress on the ClusterInstance. The event mapping
// that joins them is a parameter: upstream's, [EnqueueReferenced], is the cause of stale-provision-status.
//
// Templates, pruning, reinstallation and the admission webhook are not modelled. Unlike upstream, both reconcilers
// write status under an optimistic lock, so that a lost update cannot be mistaken for the bug.
//
// The manager's scheme must hold the core types and those of apis/siteconfig and apis/hive.
package siteconfig
