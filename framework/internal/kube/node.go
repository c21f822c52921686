package kube

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// NodeReady returns why a node cannot take pods yet, or nil.
func NodeReady(node *corev1.Node) error {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
	}
	return fmt.Errorf("node %s is not Ready: %v", node.Name, node.Status.Conditions)
}
