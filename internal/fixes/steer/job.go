package steer

import (
	"context"
	"math"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
)

// dropTTL keeps a spoke from deleting a finished Job before the hub has seen that. MultiKueue deletes it afterwards.
func (o *onSpoke) dropTTL(ctx context.Context, job *batchv1.Job) error {
	if job.Spec.TTLSecondsAfterFinished == nil {
		return nil
	}
	if err := o.spoke.Patch(ctx, job.DeepCopy(), apiclient.Edit(apiclient.Op{Op: "remove", Path: "/spec/ttlSecondsAfterFinished"})); err != nil {
		return client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).V(1).Info("Removed the TTL from a spoke's Job")
	return nil
}

// carryFailures starts a Job that has moved at the hub's count of failed pods. MultiKueue overwrites the hub's status with
// the spoke's, and Kubernetes refuses a lower count. The backoffLimit rises with it, so the Job loses none of its attempts.
func (o *onSpoke) carryFailures(ctx context.Context, w *work, job *batchv1.Job) error {
	if w.evictions() == 0 {
		return nil
	}
	onHub, err := o.hubJob(ctx, w)
	if err != nil || onHub == nil || onHub.Status.Failed <= job.Status.Failed {
		return err
	}
	limit := min(int64(ptr.Deref(onHub.Spec.BackoffLimit, 0))+int64(onHub.Status.Failed), math.MaxInt32)
	job = job.DeepCopy()
	if int64(ptr.Deref(job.Spec.BackoffLimit, 0)) < limit {
		if err := o.spoke.Patch(ctx, job, apiclient.Edit(apiclient.Op{Op: "add", Path: "/spec/backoffLimit", Value: limit})); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if err := o.spoke.Status().Patch(ctx, job, apiclient.Edit(apiclient.Op{Op: "add", Path: "/status/failed", Value: onHub.Status.Failed})); err != nil {
		return client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Carried the count of failed pods to a Job that has moved", "failed", onHub.Status.Failed)
	return nil
}
