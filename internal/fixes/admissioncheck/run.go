package admissioncheck

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/hubrun"
	"github.com/spokeproof/spokeproof/internal/fixes/supply"
	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// peerTimeout bounds the one question that is put to another spoke.
const peerTimeout = 5 * time.Second

var soon = reconcile.Result{RequeueAfter: 50 * time.Millisecond}

// prepare gets the spoke ready for work that it may win, and answers the check.
func (s *server) prepare(ctx context.Context, c *candidate) (reconcile.Result, error) {
	run, clone, key := c.run, c.clone, client.ObjectKeyFromObject(c.clone)
	outcome, err := s.judge(ctx, c)
	if errors.Is(err, supply.ErrRaced) {
		return soon, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	if state, reasons := spokeBlocked, outcome.Blocked; len(reasons)+len(outcome.Waiting) > 0 {
		if len(reasons) == 0 {
			state, reasons = spokeWaiting, outcome.Waiting
		}
		message := strings.Join(reasons, "; ")
		age := s.setVerdict(key, state, message)
		if err := s.answer(ctx, clone, pending, message); err != nil {
			return reconcile.Result{}, err
		}
		// A run can be edited for as long as it is Pending.
		if run != nil && outcome.Inputs != nil {
			outcome.Inputs[supply.Input{OnHub: true, Kind: pipelineRunKind, Key: client.ObjectKeyFromObject(run)}] = run.ResourceVersion
		}
		return s.wait(ctx, reconcile.Request{NamespacedName: key}, outcome, age)
	}

	s.verdicts.failLock.Lock()
	s.setVerdict(key, spokeReady, "")
	s.verdicts.failLock.Unlock()
	if run == nil {
		return reconcile.Result{}, s.answer(ctx, clone, ready, "The hub may give the work to this spoke")
	}
	if run, err = hubrun.Get(ctx, s.Hub, c.original); err != nil || run == nil {
		return reconcile.Result{}, err
	}
	// A run that fails at once is gone from the spoke before complete could say why.
	s.recordNotices(ctx, run, outcome.Notices)
	err = s.answer(ctx, clone, ready, "The run's dependencies are in place")
	if err != nil && !apierrors.IsConflict(err) {
		s.setVerdict(key, spokeBlocked, "the admission check cannot be answered: "+err.Error())
	}
	return reconcile.Result{}, err
}

// complete gives the spoke that has won its claims, and whatever the hub has gained since.
func (s *server) complete(ctx context.Context, run *tekton.PipelineRun, clone *kueue.Workload) (reconcile.Result, error) {
	outcome, err := s.supplier.Complete(ctx, run, clone, func(notices []supply.Notice) { s.recordNotices(ctx, run, notices) })
	if errors.Is(err, supply.ErrRaced) {
		return soon, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	for _, reason := range outcome.Blocked {
		s.writer.RecordEvent(ctx, run, corev1.EventTypeWarning, ReasonBlocked, s.spokeName+": "+reason)
	}
	// The check is still Pending only if it was added to the queue after the run was admitted.
	if err := s.answer(ctx, clone, ready, "The run has already started"); err != nil {
		return reconcile.Result{}, err
	}
	key := client.ObjectKeyFromObject(clone)
	if !outcome.Settled() {
		reserved := meta.FindStatusCondition(clone.Status.Conditions, kueue.WorkloadQuotaReserved)
		return s.wait(ctx, reconcile.Request{NamespacedName: key}, outcome, time.Since(reserved.LastTransitionTime.Time))
	}
	s.supplied.Store(key, clone.UID)
	return reconcile.Result{}, nil
}

// elsewhere returns a search of the run's other nominated spokes. One that is known to be unreachable
// is passed over. One that is only slow is not, or the run would go to a spoke where it must fail.
func (s *server) elsewhere(original *kueue.Workload) supply.Search {
	return func(ctx context.Context, ref rundeps.Ref) (string, error) {
		ctx, cancel := context.WithTimeout(apiclient.Unlogged(ctx), peerTimeout)
		defer cancel()
		var silent string
		for _, name := range original.Status.NominatedClusterNames {
			peer, known := s.spokeReader(name)
			if !known {
				silent = name
			}
			if name == s.spokeName || peer == nil {
				continue
			}
			object := &metav1.PartialObjectMetadata{}
			object.SetGroupVersionKind(ref.Kind.GroupVersionKind())
			switch err := peer.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); {
			case err == nil && !supply.IsCopy(object):
				return name, nil
			case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
				silent = name
			}
		}
		if silent != "" {
			return "", fmt.Errorf("%s has not said whether it has it", silent)
		}
		return "", nil
	}
}

func (s *server) recordNotices(ctx context.Context, run *tekton.PipelineRun, notices []supply.Notice) {
	for _, notice := range notices {
		s.writer.RecordEvent(ctx, run, corev1.EventTypeWarning, notice.Reason, notice.Message)
	}
}

func (s *server) setVerdict(key client.ObjectKey, state spokeState, message string) time.Duration {
	return s.verdicts.set(key, verdict{spoke: s.spokeName, state: state, message: message})
}
