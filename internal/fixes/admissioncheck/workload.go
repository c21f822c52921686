package admissioncheck

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/hubrun"
)

// reconcile hears of a Workload from both sides, since its clone on the spoke has the same name.
// The caches tell whether there is anything to do. What is done rests on fresh reads.
func (s *server) reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	key := req.NamespacedName
	clone, original, err := s.read(ctx, s.spoke.Cache, s.Hub.Cache, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	if due, err := s.due(ctx, key, clone, original); err != nil || !due {
		return reconcile.Result{}, err
	}
	if _, cloned := clone.Labels[kueue.MultiKueueOriginLabel]; !cloned || !s.serves(key.Namespace) {
		// The spoke's own work must not depend on the hub's answering.
		return reconcile.Result{}, s.answer(ctx, clone, notOurs, "Not a run that this controller serves")
	}

	if clone, original, err = s.read(ctx, s.spoke, s.Hub, key); err != nil {
		return reconcile.Result{}, err
	}
	if due, err := s.due(ctx, key, clone, original); err != nil || !due {
		return reconcile.Result{}, err
	}
	if original == nil && s.Guard {
		return reconcile.Result{}, s.answer(ctx, clone, notOurs, "Not work of this hub")
	}
	if original == nil || hubrun.Owner(original) == nil && !s.Guard {
		return reconcile.Result{}, s.answer(ctx, clone, notOurs, "Not a PipelineRun of this hub")
	}
	// Anyone on a spoke can make a Workload with this name. Only the hub's word sends objects there.
	// Ready would be wrong too: the spoke may be nominated a moment from now.
	if hubrun.Ended(original) || (!s.won(original) && !s.nominated(original)) {
		return reconcile.Result{}, nil
	}
	c := &candidate{clone: clone, original: original}
	if s.suppliesFor(original) {
		if c.run, err = hubrun.Get(ctx, s.Hub, original); err != nil || c.run == nil {
			return reconcile.Result{}, err
		}
		defer s.sweepIfGone(ctx, clone)
	}
	switch {
	case !s.won(original):
		return s.prepare(ctx, c)
	case c.run != nil:
		return s.complete(ctx, c.run, clone)
	}
	return reconcile.Result{}, s.answer(ctx, clone, ready, "The hub has given the work to this spoke")
}

// read returns nil for a Workload that does not exist, and for a hub's that is not served.
func (s *server) read(ctx context.Context, spoke, hub client.Reader, key client.ObjectKey) (clone, original *kueue.Workload, err error) {
	get := func(from client.Reader) (*kueue.Workload, error) {
		var workload kueue.Workload
		err := from.Get(ctx, key, &workload)
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return &workload, err
	}
	if clone, err = get(spoke); err == nil && s.serves(key.Namespace) {
		original, err = get(hub)
	}
	return clone, original, err
}

// due reports whether the clone needs work. If not, it records where the run stands.
func (s *server) due(ctx context.Context, key client.ObjectKey, clone, original *kueue.Workload) (bool, error) {
	idle := func(state spokeState, message string) (bool, error) {
		if original == nil || hubrun.Ended(original) || !s.nominated(original) {
			state = spokeUnknown
		}
		s.setVerdict(key, state, message)
		return false, nil
	}
	if clone == nil || hubrun.Ended(clone) {
		s.supplied.Delete(key)
		return idle(spokeAbsent, "the Workload has not reached this spoke; does its namespace exist there?")
	}
	ours, allReady, err := s.checksOf(ctx, clone)
	if err != nil {
		return false, err
	}
	quota := ptr.Deref(meta.FindStatusCondition(clone.Status.Conditions, kueue.WorkloadQuotaReserved), metav1.Condition{})
	supplied, _ := s.supplied.Load(key)
	switch {
	case quota.Status != metav1.ConditionTrue && quota.Reason == kueue.WorkloadInadmissible:
		return idle(spokeUnusable, quota.Message)
	case len(ours) == 0:
		return idle(spokeUnchecked, "")
	case quota.Status != metav1.ConditionTrue:
		return idle(spokeQueued, "")
	case !allReady:
		if original == nil || hubrun.Ended(original) || !s.nominated(original) {
			s.setVerdict(key, spokeUnknown, "")
		}
		return true, nil
	case original != nil && s.won(original) && s.suppliesFor(original) && supplied != clone.UID:
		s.setVerdict(key, spokeUnknown, "")
		return true, nil
	}
	return idle(spokeReady, "")
}

func (s *server) suppliesFor(original *kueue.Workload) bool {
	return s.Dependencies && hubrun.Owner(original) != nil
}

func (s *server) won(original *kueue.Workload) bool {
	return ptr.Deref(original.Status.ClusterName, "") == s.spokeName
}

func (s *server) nominated(original *kueue.Workload) bool {
	return slices.Contains(original.Status.NominatedClusterNames, s.spokeName)
}
