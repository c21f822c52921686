package steer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/upstream"
)

// choiceTime is far more than MultiKueue takes from creating a job on a spoke to recording that spoke, which it does in one pass.
const choiceTime = 3 * time.Second

// recordChoice completes the admission of work that a spoke admitted while it was cut off. Kueue withdrew the
// nomination then. When the spoke returns, Kueue chooses it and sends it the job, and its own webhook refuses to record that.
func (o *onSpoke) recordChoice(ctx context.Context, w *work, clone *kueue.Workload) (reconcile.Result, error) {
	connected := slices.ContainsFunc(w.spokes, func(spoke kueue.MultiKueueCluster) bool { return spoke.Name == o.name && active(spoke) })
	if !connected || !w.waiting() || !is(clone, kueue.WorkloadAdmitted) && !is(clone, kueue.WorkloadFinished) {
		return reconcile.Result{}, nil
	}
	if !slices.Contains(w.Status.NominatedClusterNames, o.name) {
		return reconcile.Result{}, o.nominate(ctx, w)
	}
	// Kueue now records the spoke, unless it fails before that on the status of a job that has started there.
	if metav1.GetControllerOfNoCopy(clone) == nil && !is(clone, kueue.WorkloadFinished) || is(clone, kueue.WorkloadEvicted) {
		return reconcile.Result{}, nil
	}
	if left := o.remaining(w, choiceTime); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	checks := slices.Clone(w.Status.AdmissionChecks)
	checks[w.check].State, checks[w.check].LastTransitionTime = kueue.CheckStateReady, metav1.Now()
	checks[w.check].Message = fmt.Sprintf("The workload got reservation on %q while that was cut off", o.name)
	err := upstream.ApplyAsDispatcher(ctx, o.Hub, w.Workload, map[string]any{"clusterName": o.name, "nominatedClusterNames": nil, "admissionChecks": checks})
	if err == nil {
		logr.FromContextOrDiscard(ctx).Info("Recorded the spoke to which MultiKueue had sent a job")
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

// nominate does so only where the hub itself nominates every connected spoke. A spoke's word must not outweigh a dispatcher's.
func (o *onSpoke) nominate(ctx context.Context, w *work) error {
	if slices.ContainsFunc(slices.Delete(slices.Clone(w.Status.AdmissionChecks), w.check, w.check+1), func(other kueue.AdmissionCheckState) bool {
		return other.State != kueue.CheckStateReady
	}) {
		return nil
	}
	var config corev1.ConfigMap
	if err := o.Hub.Get(ctx, client.ObjectKey{Namespace: o.KueueNamespace, Name: upstream.ConfigMapName}, &config); err != nil {
		return fmt.Errorf("reading which dispatcher the hub has: %w", err)
	}
	settings, err := upstream.ParseMultiKueueSettings(&config)
	if err != nil || settings.MultiKueue.DispatcherName != upstream.AllAtOnce {
		return err
	}
	nominated := append(slices.Clone(w.Status.NominatedClusterNames), o.name)
	if err := upstream.ApplyAsDispatcher(ctx, o.Hub, w.Workload, map[string]any{"nominatedClusterNames": nominated}); err != nil {
		return client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Nominated a spoke again that had admitted work while it was cut off")
	return nil
}
