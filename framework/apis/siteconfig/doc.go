// Package siteconfig holds the fields of the SiteConfig operator's ClusterInstance that spokeproof uses,
// and the label that ties a rendered object to its ClusterInstance.
//
// The types are partial: an Update made with them erases the other fields on a real cluster, so only patch.
//
// +kubebuilder:object:generate=true
package siteconfig
