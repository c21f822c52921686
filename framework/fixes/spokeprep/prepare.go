package spokeprep

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"k8s.io/apimachinery/pkg/labels"
)

// prepare creates what it may, and returns what the spoke still lacks for the Workload, if anything.
// A refused write is both a lack and an error.
func (p *preparer) prepare(ctx context.Context, spoke client.Client, workload *kueue.Workload) (lack string, err error) {
	queue := client.ObjectKey{Namespace: workload.Namespace, Name: string(workload.Spec.QueueName)}
	if err := spoke.Get(ctx, queue, &kueue.LocalQueue{}); !apierrors.IsNotFound(err) {
		return "", err
	}
	err = spoke.Get(ctx, client.ObjectKey{Name: queue.Namespace}, &corev1.Namespace{})
	if client.IgnoreNotFound(err) != nil {
		return "", err
	}
	hasNamespace := err == nil
	if lack = fmt.Sprintf("LocalQueue %s does not exist", queue); !hasNamespace {
		lack = fmt.Sprintf("namespace %s does not exist", queue.Namespace)
	}
	if !p.creates(queue.Namespace) || workload.Status.Admission == nil {
		return lack, nil
	}

	clusterQueue := workload.Status.Admission.ClusterQueue
	switch err := spoke.Get(ctx, client.ObjectKey{Name: string(clusterQueue)}, &kueue.ClusterQueue{}); {
	case apierrors.IsNotFound(err):
		return fmt.Sprintf("%s, and neither does ClusterQueue %s", lack, clusterQueue), nil
	case err != nil:
		return lack, err
	}
	if !hasNamespace {
		err = p.createNamespace(ctx, spoke, queue.Namespace)
	}
	if err == nil {
		err = createQueue(ctx, spoke, queue, clusterQueue)
	}
	if err != nil {
		// Tenants read the lack, so the cause goes only to the log.
		return lack + ", and could not be created; the controller's log says why", err
	}
	logr.FromContextOrDiscard(ctx).Info("Prepared a spoke", "localQueue", queue)
	return "", nil
}

// createNamespace keeps the hub's labels, by which ClusterQueues, webhooks and Pod Security select it.
// Annotations stay behind: OpenShift keeps each cluster's own UID ranges in them.
func (p *preparer) createNamespace(ctx context.Context, spoke client.Client, name string) error {
	var model corev1.Namespace
	if err := p.hub.Get(ctx, client.ObjectKey{Name: name}, &model); err != nil {
		return fmt.Errorf("reading the hub's namespace: %w", err)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(model.Labels, labels.Set{madeLabel: "v1"})}}
	return client.IgnoreAlreadyExists(spoke.Create(ctx, namespace))
}

// createQueue first waits for the namespace's default ServiceAccount, without which the run's pods would be refused.
func createQueue(ctx context.Context, spoke client.Client, key client.ObjectKey, clusterQueue kueue.ClusterQueueReference) error {
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := spoke.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: "default"}, &corev1.ServiceAccount{})
		return err == nil, client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for the default ServiceAccount: %w", err)
	}
	return client.IgnoreAlreadyExists(spoke.Create(ctx, &kueue.LocalQueue{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{madeLabel: "v1"}},
		Spec:       kueue.LocalQueueSpec{ClusterQueue: clusterQueue},
	}))
}
