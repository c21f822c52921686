// Package teardown destroys HyperShift hosted clusters without leaking their cloud resources.
//
// HyperShift removes a guest's volumes and load balancers only if the HostedCluster carries the
// annotation hypershift.openshift.io/cleanup-cloud-resources: "true" while its control plane
// still exists. It lets the HostedCluster go whether or not that cleanup worked, so a vanished
// cluster proves nothing. [Destroy] and [Rescue] set the annotation, follow the control plane's
// own reports, and say what came of the request.
//
// Both calls work with any scheme, write only through patches and deletes that carry a
// precondition, and can be stopped at any point and called again. They wait for as long as their
// context allows. HyperShift gives cleanup ten minutes, after it has removed the guest's machines.
//
// The caller needs get, list, watch and patch on the HostedCluster, and delete for [Destroy].
// With get, list and watch on its HostedControlPlane the verdict comes from the source. Without
// them it comes from the HostedCluster's copy, which HyperShift does not always make in time.
package teardown
