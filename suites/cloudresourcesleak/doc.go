// Package cloudresourcesleak holds the specs of OCPBUGS-28763: destroying a KubeVirt hosted cluster
// with --destroy-cloud-resources leaves its volumes behind.
//
// The hub is the management cluster, the first spoke plays the guests, and the second is the
// external infrastructure cluster. Only the destroy client differs between the phases.
package cloudresourcesleak
