// Package hypershift stands in for the parts of HyperShift and KubeVirt that take part in a teardown.
//
// [Setup] runs the HyperShift operator and the control-plane operator, and for each guest its
// cleanup and its CSI driver. They act on real API servers and know nothing of the bug: they
// clean up if, and only if, the HostedCluster asks for it. The bug is in [Destroy], a model of the
// destroy command that forgets to ask.
package hypershift
