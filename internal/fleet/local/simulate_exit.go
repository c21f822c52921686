package local

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/spokeproof/spokeproof/internal/kube"
)

// addExitSimulator adds a controller that ends a running pod once it has the exit annotation.
// On a real node, the pod's own command reads that annotation and does the same.
func addExitSimulator(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("exits").For(&corev1.Pod{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), exits{mgr.GetClient()}))
}

type exits struct{ client client.Client }

func (e exits) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	text, told := pod.Annotations[kube.ExitAnnotation]
	if !told || pod.Status.Phase != corev1.PodRunning {
		return reconcile.Result{}, nil
	}
	code, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	ended := &corev1.ContainerStateTerminated{Reason: "Completed", ExitCode: int32(code), StartedAt: metav1.Now(), FinishedAt: metav1.Now()}
	if pod.Status.Phase = corev1.PodSucceeded; code != 0 {
		pod.Status.Phase, ended.Reason = corev1.PodFailed, "Error"
	}
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Ready, pod.Status.ContainerStatuses[i].State = false, corev1.ContainerState{Terminated: ended}
	}
	for i := range pod.Status.Conditions {
		if condition := &pod.Status.Conditions[i]; condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
			condition.Status = corev1.ConditionFalse
		}
	}
	if err := e.client.Status().Update(ctx, pod); !apierrors.IsConflict(err) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// The write that conflicted brings the pod back here.
	return reconcile.Result{}, nil
}
