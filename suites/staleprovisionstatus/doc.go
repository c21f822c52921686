// Package staleprovisionstatus holds the specs of stale-provision-status (ACM-30743): a ClusterInstance that is
// created for a migrated cluster never shows a provision status.
package staleprovisionstatus
