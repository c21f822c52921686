package causes

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// A dispatch is work on a hub that may show a bug in MultiKueue's dispatch.
type dispatch struct {
	// at is the hub's job, or a Workload that has no owner.
	at place
	// w is nil only if the work has ended.
	w *queueing.Workload
	// job is nil unless the work is a batch Job that was seen.
	job   *batchJob
	ended bool
}

// everyDispatch leaves out the work that waits for the hub's quota, which is most of a long queue.
func (t *trace) everyDispatch(visit func(*dispatch)) {
	workloads := t.allWorkloads()
	if workloads.Sight == snapshot.Unserved {
		return
	}
	batch := snapshot.List[batchJob](t.hub, jobs, "")
	for _, w := range workloads.Items {
		// Finished Jobs come from their own list, if that is whole.
		if w.Is(queueing.Finished) && batch.Sight >= snapshot.Loose {
			continue
		}
		if d := t.dispatchOf(place{}, w); d != nil && (!d.ended || d.job == nil) {
			visit(d)
		}
	}
	index := queueing.NewIndex(t.hub)
	for _, j := range batch.Items {
		if j.Spec.ManagedBy == queueing.MultiKueue && j.ended() != nil {
			w, _ := index.Of(jobs.Name, j)
			visit(&dispatch{at: placeOf(t.hub, jobs, j), w: w, job: j, ended: true})
		}
	}
}

// dispatchOf returns nil for work that cannot show such a bug. The job's place is needed only if it has no Workload.
func (t *trace) dispatchOf(at place, w *queueing.Workload) *dispatch {
	if w != nil {
		// A cluster that is a spoke too has copies, which their own hub explains.
		if !w.Is(queueing.QuotaReserved) && !w.Is(queueing.Finished) && !upstream.Orphaned(w) || w.DeletionTimestamp != nil || w.Labels[queueing.OriginLabel] != "" {
			return nil
		}
		var owned bool
		if at, owned = ownerOf(t.hub, w); !owned {
			at = placeOf(t.hub, queueing.Workloads, w)
		}
	}
	d := &dispatch{at: at, w: w, ended: w.Is(queueing.Finished)}
	if at.kind == jobs {
		d.job, _ = get[batchJob](t.branch(), at)
	}
	if d.job == nil {
		if w == nil || len(w.Status.Checks)+len(w.Status.Nominated) == 0 && w.Spoke() == "" {
			return nil
		}
		return d
	}
	if d.ended = d.ended || d.job.ended() != nil; d.job.Spec.ManagedBy != queueing.MultiKueue || w == nil && !d.ended {
		return nil
	}
	return d
}

// runs reports whether the hub takes the work to be on a spoke.
func (d *dispatch) runs() bool {
	return d.w.Is(queueing.Admitted) && !d.w.Is(queueing.Evicted) && d.w.Spoke() != ""
}

// awaitsSpoke reports whether the work has the hub's quota, and MultiKueue has yet to create it on a spoke.
func (d *dispatch) awaitsSpoke() bool {
	return d.w.Is(queueing.QuotaReserved) && !d.w.Is(queueing.Admitted) && !d.w.Is(queueing.Evicted) && !d.w.Deactivated() && d.w.Spoke() == ""
}

// on returns where the work's job would be on a spoke.
func (d *dispatch) on(spoke *snapshot.Cluster) place {
	return place{spoke, d.at.kind, d.at.namespace, d.at.name}
}

// hubJob returns the work's batch Job, or nil. It records one that is out of sight.
func (t *trace) hubJob(d *dispatch) *batchJob {
	if d.job == nil && d.at.kind == jobs {
		get[batchJob](t, d.at)
	}
	return d.job
}

// route returns the hub's queue of the work, and its spokes. It records what hides them, and no other gap of the queue.
func (t *trace) route(d *dispatch) (queue, []spoke) {
	type route struct {
		queue  queue
		spokes []spoke
	}
	r := once(t, memoKey{"route", t.hub, d.w.Namespace, d.w.Spec.QueueName}, func(t *trace) (r route) {
		own := t.branch()
		if r.queue = own.queue(t.hub, d.w.Namespace, d.w.Spec.QueueName); r.queue.multiKueue != nil {
			r.spokes = own.spokes(r.queue.multiKueue)
		}
		if len(r.spokes) == 0 && (!r.queue.whole || r.queue.multiKueue != nil) {
			t.merge(&trace{unseen: own.unseen})
		}
		for _, s := range r.spokes {
			if s.link == nil {
				t.merge(&trace{unseen: s.connection.unseen})
			}
		}
		return r
	})
	return r.queue, r.spokes
}

// lost reports whether the hub says that it does not reach the spoke.
func (s spoke) lost() bool { return s.link != nil && !s.link.IsActive() }

// connected reports whether the hub says that it reaches the spoke.
func (s spoke) connected() bool { return s.link != nil && s.link.IsActive() }

// identified is for a rule that would go wrong if two dumps had swapped names.
func (s spoke) identified() spoke {
	if s.guessed {
		s.cluster = nil
	}
	return s
}

// source returns the cluster for a remedy's commands. For a spoke that was not seen, those ask for its context.
func (s spoke) source() *snapshot.Cluster { return cmp.Or(s.cluster, &snapshot.Cluster{}) }

// onSpoke is get for the namesake of a hub's object. It records a spoke that no source shows.
func onSpoke[T any](t *trace, s spoke, kind *snapshot.Kind, object metav1.Object) (there *T, absent bool) {
	if s.cluster == nil {
		t.missSpoke(s)
		return nil, false
	}
	return get[T](t, placeOf(s.cluster, kind, object))
}
