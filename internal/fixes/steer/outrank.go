package steer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
)

const (
	// clockSkew is more than the clocks of two clusters differ.
	clockSkew = 10 * time.Minute
	// statusLag is more than a MultiKueueCluster's status trails its connection.
	statusLag = 5 * time.Second
	// startTime is more than a spoke's Kueue takes to look at a new job.
	startTime = 5 * time.Second
)

// outrankLostCopies keeps work on the spoke that the hub has given it to, when a lost spoke returns with a copy of its own.
//
// MultiKueue keeps whichever copy was admitted first, and deletes the others. Nothing can be written to the lost copy in
// time, since Kueue may be the first to reach it. So the chosen copy's admission is dated before any other's can be,
// and MultiKueue itself removes the lost one.
func (o *onSpoke) outrankLostCopies(ctx context.Context, w *work, clone *kueue.Workload, job *batchv1.Job) (reconcile.Result, error) {
	// Each move is dated before the last.
	first := w.CreationTimestamp.Add(-clockSkew * time.Duration(1+w.evictions()))
	if *w.Status.ClusterName != o.name || !is(w.Workload, kueue.WorkloadAdmitted) || !is(clone, kueue.WorkloadAdmitted) ||
		!since(clone.Status.Conditions, kueue.WorkloadAdmitted).After(first) || !slices.ContainsFunc(w.spokes, o.mayHaveCopy(w)) {
		return reconcile.Result{}, nil
	}
	// Kueue measures two limits from that date. It has said whether it waits for ready pods by the time that a job starts.
	if job != nil && ptr.Deref(job.Spec.Suspend, false) {
		return reconcile.Result{}, nil
	} else if left := o.remaining(w, startTime); job == nil && left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	clone = &kueue.Workload{}
	if err := o.spoke.Get(ctx, client.ObjectKeyFromObject(w), clone); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !is(clone, kueue.WorkloadAdmitted) || clone.Spec.MaximumExecutionTimeSeconds != nil || meta.IsStatusConditionFalse(clone.Status.Conditions, kueue.WorkloadPodsReady) {
		return reconcile.Result{}, nil
	}
	index := slices.IndexFunc(clone.Status.Conditions, func(c metav1.Condition) bool { return c.Type == kueue.WorkloadAdmitted })
	date := apiclient.Op{Op: "replace", Path: fmt.Sprintf("/status/conditions/%d/lastTransitionTime", index), Value: metav1.NewTime(first)}
	if err := o.spoke.Status().Patch(ctx, clone, apiclient.Edit(date)); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Dated the admission of a copy back, so that it outranks one on a lost spoke")
	return reconcile.Result{}, nil
}

// mayHaveCopy picks out the spokes that were lost after the work was created, and before it was given to this one.
func (o *onSpoke) mayHaveCopy(w *work) func(kueue.MultiKueueCluster) bool {
	return func(spoke kueue.MultiKueueCluster) bool {
		lost := since(spoke.Status.Conditions, kueue.MultiKueueClusterActive)
		return spoke.Name != o.name && !active(spoke) &&
			!lost.Before(w.CreationTimestamp.Time) && lost.Before(since(w.Status.Conditions, kueue.WorkloadAdmitted).Add(statusLag))
	}
}
