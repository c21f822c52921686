package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nodeutil "k8s.io/component-helpers/node/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/internal/components"
	"github.com/spokeproof/spokeproof/internal/fleet/install"
	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/poll"
)

// startNode starts the scheduler, and KWOK with one roomy node.
func (c *cluster) startNode(ctx context.Context) error {
	kubeconfig := "--kubeconfig=" + c.Kubeconfig()
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("1000"),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("10000"),
	}
	name := c.Name + "-node"
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
		Status:     corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}
	complete, err := c.writeCompleteStage()
	if err != nil {
		return err
	}
	// The node's address is loopback, so that asking for a pod's log dials nobody else.
	kwokArgs := []string{kubeconfig, "--config=" + complete, "--manage-all-nodes=true", "--node-ip=127.0.0.1", "--cidr=10.244.0.0/16"}
	for _, stage := range []string{"node/fast/node-initialize", "pod/fast/pod-ready", "pod/fast/pod-delete"} {
		kwokArgs = append(kwokArgs, "--config="+filepath.Join(c.Plan.KWOKStages, stage+".yaml"))
	}
	if err := errors.Join(
		install.Create(ctx, c.Client, node, storageClass()),
		c.run(components.Scheduler, nil, kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000"),
		c.run(components.KWOK, nil, kwokArgs...),
	); err != nil {
		return err
	}
	return poll.Until(ctx, "KWOK's node", func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(node), node); err != nil {
			return err
		}
		if _, ready := nodeutil.GetNodeCondition(&node.Status, corev1.NodeReady); ready == nil || ready.Status != corev1.ConditionTrue {
			return fmt.Errorf("its conditions are %v", node.Status.Conditions)
		}
		return nil
	})
}

// writeCompleteStage writes KWOK's stage that ends a Job's pod at once, changed to pass over a pod that is held.
func (c *cluster) writeCompleteStage() (path string, _ error) {
	text, err := os.ReadFile(filepath.Join(c.Plan.KWOKStages, "pod/fast/pod-complete.yaml"))
	if err != nil {
		return "", err
	}
	stage, err := yaml.YAMLToJSON(text)
	if err != nil {
		return "", err
	}
	patch, err := jsonpatch.DecodePatch(fmt.Appendf(nil, `[{"op":"add","path":"/spec/selector/matchExpressions/-","value":{"key":%q,"operator":"DoesNotExist"}}]`,
		`.metadata.annotations["`+kube.HoldAnnotation+`"]`))
	if err == nil {
		stage, err = patch.Apply(stage)
	}
	if err != nil {
		return "", fmt.Errorf("changing KWOK's stage pod-complete: %w", err)
	}
	path = c.path("pod-complete.yaml")
	return path, os.WriteFile(path, stage, 0o600)
}
