// Package cdi holds the few fields of cdi.kubevirt.io/v1beta1 that spokeproof uses.
//
// The types are partial. An Update through them would erase every other field of a real
// object, so write them only with patches.
//
// +kubebuilder:object:generate=true
package cdi

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.20.1 object paths=.
