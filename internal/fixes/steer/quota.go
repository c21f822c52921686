package steer

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// releaseQuota lets an evicted Job give back the hub's quota. Kueue waits until the hub's Job shows no active pod,
// and only a spoke's copy ever updates that count. So it is set to 0 once no spoke that Kueue reaches has a pod.
func (s *Steerer) releaseQuota(ctx context.Context, w *work) (reconcile.Result, error) {
	if !is(w.Workload, kueue.WorkloadEvicted) || !is(w.Workload, kueue.WorkloadQuotaReserved) || w.batchJob() == nil {
		return reconcile.Result{}, nil
	}
	again := apiclient.Poll(time.Since(since(w.Status.Conditions, kueue.WorkloadEvicted)))
	job, err := s.hubJob(ctx, w)
	if err != nil || job == nil || ptr.Deref(job.Spec.ManagedBy, "") != kueue.MultiKueueControllerName {
		return reconcile.Result{}, err
	}
	if job.Status.Active == 0 || !ptr.Deref(job.Spec.Suspend, false) {
		return again, nil
	}
	for _, spoke := range w.spokes {
		if !active(spoke) {
			continue
		}
		reader := s.Reader(spoke.Name)
		if reader == nil {
			return again, nil
		}
		var sent batchv1.Job
		err := reader.Get(apiclient.Unlogged(ctx), client.ObjectKeyFromObject(job), &sent)
		if client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
		if upstream.SentFor(&sent) == w.Name && sent.Status.Active > 0 {
			return again, nil
		}
	}
	none := apiclient.Edit(apiclient.Op{Op: "remove", Path: "/status/active"}, apiclient.Op{Op: "add", Path: "/status/ready", Value: new(0)})
	if err := s.Hub.Status().Patch(ctx, job, none); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Cleared the count of active pods of an evicted Job, which no connected spoke runs")
	return again, nil
}
