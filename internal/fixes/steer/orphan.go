package steer

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// finishOrphan frees the hub's quota of a Workload whose job is gone, as Kueue's gate FinishOrphanedWorkloads would.
func (s *Steerer) finishOrphan(ctx context.Context, w *work) error {
	if !upstream.Orphaned(w.Workload) || is(w.Workload, kueue.WorkloadFinished) {
		return nil
	}
	finished := metav1.Condition{
		Type: kueue.WorkloadFinished, Status: metav1.ConditionTrue, Reason: kueue.WorkloadFinishedReasonOwnerNotFound,
		Message: "Its job was deleted, and left it behind", ObservedGeneration: w.Generation, LastTransitionTime: metav1.Now(),
	}
	index := slices.IndexFunc(w.Status.Conditions, func(c metav1.Condition) bool { return c.Type == finished.Type })
	if err := s.Hub.Status().Patch(ctx, w.DeepCopy(), apiclient.SetCondition(index, len(w.Status.Conditions), finished, nil)); err != nil {
		return client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Finished a Workload whose job is gone")
	return nil
}

// stopOrphan deactivates the spoke's copy of such a Workload, which MultiKueue no longer knows how to remove.
// The spoke's Kueue then stops the job. MultiKueue collects both once the hub's Workload is deleted.
func (o *onSpoke) stopOrphan(ctx context.Context, w *work, clone *kueue.Workload) error {
	if !upstream.Orphaned(w.Workload) || clone.Labels[kueue.MultiKueueOriginLabel] == "" || !ptr.Deref(clone.Spec.Active, true) {
		return nil
	}
	if err := o.spoke.Patch(ctx, clone, apiclient.Edit(apiclient.Op{Op: "add", Path: "/spec/active", Value: new(false)})); err != nil {
		return client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Deactivated the copy of a Workload whose job is gone")
	return nil
}
