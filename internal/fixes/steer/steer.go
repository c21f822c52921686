// Package steer mends what goes wrong after a spoke has admitted work, where no admission check has a say any more.
// Each remedy is one conditional patch, after which Kueue or Kubernetes does the rest by itself.
package steer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// Steerer watches over the work of one hub.
type Steerer struct {
	// Hub's cache is started by the caller.
	Hub *apiclient.Cluster
	// Namespaces are those of the Hub's cache.
	Namespaces     []string
	KueueNamespace string
	// Reader returns a client for a spoke, or nil while there is no connection.
	Reader func(spoke string) client.Reader
}

// work is a hub's Workload that MultiKueue dispatches, as the cache has it.
type work struct {
	*kueue.Workload
	// check is the position of MultiKueue's among its checks.
	check int
	// spokes are those to which it may go.
	spokes []kueue.MultiKueueCluster
}

// read returns nil for any other Workload.
func (s *Steerer) read(ctx context.Context, key client.ObjectKey) (*work, error) {
	if len(s.Namespaces) > 0 && !slices.Contains(s.Namespaces, key.Namespace) {
		return nil, nil
	}
	w := &work{Workload: &kueue.Workload{}}
	if err := s.Hub.Cache.Get(ctx, key, w.Workload); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	for i, state := range w.Status.AdmissionChecks {
		var (
			check  kueue.AdmissionCheck
			config kueue.MultiKueueConfig
		)
		err := s.Hub.Cache.Get(ctx, client.ObjectKey{Name: string(state.Name)}, &check)
		if err == nil && check.Spec.ControllerName == kueue.MultiKueueControllerName && check.Spec.Parameters != nil {
			w.check, err = i, s.Hub.Cache.Get(ctx, client.ObjectKey{Name: check.Spec.Parameters.Name}, &config)
		}
		for _, name := range config.Spec.Clusters {
			var spoke kueue.MultiKueueCluster
			if err = s.Hub.Cache.Get(ctx, client.ObjectKey{Name: name}, &spoke); err == nil {
				w.spokes = append(w.spokes, spoke)
			}
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if len(w.spokes) > 0 {
			return w, nil
		}
	}
	return nil, nil
}

func is(workload *kueue.Workload, condition string) bool {
	return meta.IsStatusConditionTrue(workload.Status.Conditions, condition)
}

func since(conditions []metav1.Condition, condition string) time.Time {
	return ptr.Deref(meta.FindStatusCondition(conditions, condition), metav1.Condition{}).LastTransitionTime.Time
}

func active(spoke kueue.MultiKueueCluster) bool {
	return meta.IsStatusConditionTrue(spoke.Status.Conditions, kueue.MultiKueueClusterActive)
}

// waiting reports whether the work has the hub's quota, and no spoke yet.
func (w *work) waiting() bool {
	return is(w.Workload, kueue.WorkloadQuotaReserved) && !is(w.Workload, kueue.WorkloadEvicted) && !is(w.Workload, kueue.WorkloadFinished) &&
		w.Status.ClusterName == nil && w.Status.AdmissionChecks[w.check].State == kueue.CheckStatePending
}

func (w *work) evictions() (n int) {
	for _, eviction := range ptr.Deref(w.Status.SchedulingStats, kueue.SchedulingStats{}).Evictions {
		n += int(eviction.Count)
	}
	return n
}

// batchJob returns the reference to the work's Job, or nil if it is of another kind.
func (w *work) batchJob() *metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(w)
	if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind) != batchv1.SchemeGroupVersion.WithKind("Job") {
		return nil
	}
	return owner
}

// hubJob returns nil if that very Job is gone.
func (s *Steerer) hubJob(ctx context.Context, w *work) (*batchv1.Job, error) {
	var job batchv1.Job
	err := s.Hub.Get(apiclient.Unlogged(ctx), client.ObjectKey{Namespace: w.Namespace, Name: w.batchJob().Name}, &job)
	if err != nil || job.UID != w.batchJob().UID {
		return nil, client.IgnoreNotFound(err)
	}
	return &job, nil
}

// RunOnHub applies the remedies that write only to the hub, until ctx ends.
func (s *Steerer) RunOnHub(ctx context.Context) error {
	do := func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		w, err := s.read(ctx, req.NamespacedName)
		if err != nil || w == nil {
			return reconcile.Result{}, err
		}
		result, err := s.releaseQuota(ctx, w)
		return result, errors.Join(err, s.offerAgain(ctx, w), s.finishOrphan(ctx, w))
	}
	return apiclient.Control(ctx, "steer-hub", 4, do, s.Hub.Changes(&kueue.Workload{}, nil),
		s.Hub.Changes(&kueue.MultiKueueCluster{}, s.unfinished), s.Hub.Changes(&kueue.MultiKueueConfig{}, s.unfinished))
}

// unfinished returns the hub's Workloads that hold quota.
func (s *Steerer) unfinished(ctx context.Context, _ client.Object) (keys []client.ObjectKey) {
	// An error means that the cache is not running, and it announces every Workload when it starts.
	var all kueue.WorkloadList
	_ = s.Hub.Cache.List(ctx, &all, client.UnsafeDisableDeepCopy)
	for i := range all.Items {
		if is(&all.Items[i], kueue.WorkloadQuotaReserved) {
			keys = append(keys, client.ObjectKeyFromObject(&all.Items[i]))
		}
	}
	return keys
}

// onSpoke lasts as long as one connection to one spoke.
type onSpoke struct {
	*Steerer
	name  string
	spoke *apiclient.Cluster
	// seen maps a reason for waiting to when it was first seen, by our own clock.
	seen sync.Map
}

// RunOnSpoke applies the remedies that concern one spoke, until ctx ends. The spoke's cache is started by the caller.
func (s *Steerer) RunOnSpoke(ctx context.Context, name string, spoke *apiclient.Cluster) error {
	sentFor := func(_ context.Context, job client.Object) []client.ObjectKey {
		return []client.ObjectKey{{Namespace: job.GetNamespace(), Name: upstream.SentFor(job)}}
	}
	o := &onSpoke{Steerer: s, name: name, spoke: spoke}
	return apiclient.Control(ctx, "steer-spoke", 4, o.reconcile,
		spoke.Changes(&kueue.Workload{}, nil), spoke.Changes(&batchv1.Job{}, sentFor),
		s.Hub.Changes(&kueue.Workload{}, nil), s.Hub.Changes(&kueue.MultiKueueCluster{}, s.unfinished))
}

func (o *onSpoke) reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	w, err := o.read(ctx, req.NamespacedName)
	clone := &kueue.Workload{}
	if err == nil && w != nil {
		err = o.spoke.Cache.Get(ctx, req.NamespacedName, clone)
	}
	if err != nil || w == nil {
		o.seen.Delete(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	job, err := o.sentJob(ctx, w)
	if job != nil {
		err = errors.Join(o.dropTTL(ctx, job), o.carryFailures(ctx, w, job))
	}
	result, choiceErr := o.recordChoice(ctx, w, clone)
	if w.Status.ClusterName != nil {
		result, choiceErr = o.outrankLostCopies(ctx, w, clone, job)
	}
	return result, errors.Join(err, choiceErr, o.stopOrphan(ctx, w, clone))
}

// sentJob returns the cached batch Job that MultiKueue made for the work, or nil.
func (o *onSpoke) sentJob(ctx context.Context, w *work) (*batchv1.Job, error) {
	if w.batchJob() == nil {
		return nil, nil
	}
	var job batchv1.Job
	if err := o.spoke.Cache.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: w.batchJob().Name}, &job); err != nil || upstream.SentFor(&job) != w.Name {
		return nil, client.IgnoreNotFound(err)
	}
	return &job, nil
}

// remaining returns how much of a wait is left that began when a version of the hub's Workload was first seen.
func (o *onSpoke) remaining(w *work, wait time.Duration) time.Duration {
	type sighting struct {
		version string
		time    time.Time
	}
	key := client.ObjectKeyFromObject(w)
	stored, _ := o.seen.Load(key)
	first, _ := stored.(sighting)
	if first.version != w.ResourceVersion {
		first = sighting{w.ResourceVersion, time.Now()}
		o.seen.Store(key, first)
	}
	return wait - time.Since(first.time)
}
