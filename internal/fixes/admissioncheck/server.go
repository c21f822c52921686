package admissioncheck

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/hubrun"
	"github.com/spokeproof/spokeproof/internal/fixes/supply"
	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// server lasts as long as one connection to one spoke.
type server struct {
	*Controller
	spoke     *apiclient.Cluster
	spokeName string

	supplier *supply.Supplier
	watches  apiclient.ObjectWatch
	// unwatchable holds the kinds and namespaces in which a watch was forbidden.
	unwatchable sync.Map
	// sweeps asks for a sweep of the Leases.
	sweeps chan event.GenericEvent
	// supplied maps a Workload's key to its UID once its run has started and lacks nothing.
	supplied sync.Map
}

// run serves until ctx ends. It leaves the checks Active: a restart should delay a queue, not close it.
func (s *server) run(ctx context.Context) error {
	s.supplier = &supply.Supplier{
		Hub: s.Hub, Spoke: s.spoke, SpokeName: s.spokeName, Policy: rundeps.ForSpoke{Policy: s.Policy, Spoke: s.spokeName},
		Wrote: func(kind, action string) { s.metrics.writes.WithLabelValues(s.spokeName, kind, action).Inc() },
		SendingSecret: func(ctx context.Context, run *tekton.PipelineRun, message string) {
			s.writer.RecordEvent(ctx, run, corev1.EventTypeNormal, supply.ReasonSecretCopied, message)
		},
	}
	s.sweeps = make(chan event.GenericEvent, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return apiclient.Control(ctx, "pipelinedeps-checks", 1, s.activate, s.spoke.Changes(&kueue.AdmissionCheck{}, nil))
	})
	group.Go(func() error {
		return apiclient.Control(ctx, "pipelinedeps-workloads", 4, s.reconcile, &s.watches,
			s.spoke.Changes(&kueue.Workload{}, nil),
			s.spoke.Changes(&kueue.AdmissionCheck{}, s.workloadsWith),
			s.Hub.Changes(&kueue.Workload{}, nil))
	})
	if s.Guard {
		group.Go(func() error {
			return whileAllowed(ctx, func(ctx context.Context) error { return s.Steerer.RunOnSpoke(ctx, s.spokeName, s.spoke) })
		})
	}
	if len(s.Policy.SharedDefinitions) > 0 {
		// Every change asks for the same key, so a burst of them makes one sweep.
		one := func(_ context.Context, o client.Object) []client.ObjectKey {
			if workload, ok := o.(*kueue.Workload); ok && !s.gone(ctx, workload) {
				return nil
			}
			return []client.ObjectKey{{}}
		}
		group.Go(func() error {
			return apiclient.Control(ctx, "pipelinedeps-leases", 1, s.sweep, source.Channel(s.sweeps, &handler.EnqueueRequestForObject{}),
				s.spoke.Changes(&kueue.Workload{}, one), s.spoke.Changes(&kueue.AdmissionCheck{}, one))
		})
	}
	return group.Wait()
}

// activate marks our checks Active. Kueue admits nothing to a ClusterQueue with an inactive check.
func (s *server) activate(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var check kueue.AdmissionCheck
	if err := s.spoke.Cache.Get(ctx, req.NamespacedName, &check); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	conditions := check.Status.Conditions
	if !s.isOurs(&check) || meta.IsStatusConditionTrue(conditions, kueue.AdmissionCheckActive) {
		return reconcile.Result{}, nil
	}
	active := metav1.Condition{
		Type: kueue.AdmissionCheckActive, Status: metav1.ConditionTrue, Reason: "Active",
		Message:            "Served from the hub by " + check.Spec.ControllerName,
		ObservedGeneration: check.Generation, LastTransitionTime: metav1.Now(),
	}
	index := slices.IndexFunc(conditions, func(c metav1.Condition) bool { return c.Type == active.Type })
	if err := s.spoke.Status().Patch(ctx, &check, apiclient.SetCondition(index, len(conditions), active, nil)); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Marked the AdmissionCheck active")
	return reconcile.Result{}, nil
}

// workloadsWith finds the Workloads that reached the cache before the check that they list.
func (s *server) workloadsWith(ctx context.Context, object client.Object) []client.ObjectKey {
	if check, ok := object.(*kueue.AdmissionCheck); !ok || !s.isOurs(check) {
		return nil
	}
	// An error means that the connection is ending.
	var all kueue.WorkloadList
	_ = s.spoke.Cache.List(ctx, &all)
	var keys []client.ObjectKey
	for _, workload := range all.Items {
		keys = append(keys, client.ObjectKeyFromObject(&workload))
	}
	return keys
}

func (s *server) gone(ctx context.Context, workload *kueue.Workload) bool {
	var cached kueue.Workload
	err := s.spoke.Cache.Get(ctx, client.ObjectKeyFromObject(workload), &cached)
	return err != nil || cached.UID != workload.UID || hubrun.Ended(&cached)
}

func (s *server) sweep(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	return reconcile.Result{}, s.supplier.Sweep(ctx)
}

// sweepIfGone catches a Lease that was made just after the sweep that its Workload's end set off.
func (s *server) sweepIfGone(ctx context.Context, clone *kueue.Workload) {
	if s.gone(ctx, clone) {
		select {
		case s.sweeps <- event.GenericEvent{Object: &kueue.Workload{}}:
		default:
		}
	}
}

func (s *server) serves(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

func (s *server) isOurs(check *kueue.AdmissionCheck) bool {
	return slices.Contains(s.ControllerNames, check.Spec.ControllerName)
}
