// Package hive holds the fields of Hive's ClusterDeployment that spokeproof uses.
//
// The types are partial: an Update made with them erases the other fields on a real cluster, so only patch.
//
// +kubebuilder:object:generate=true
package hive
