package queueing

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

const jobUIDLabel = "kueue.x-k8s.io/job-uid"

// An Index finds the Workloads of a hub's jobs. It lists them only once one is asked for.
type Index struct {
	hub     *snapshot.Cluster
	byOwner map[ownerKey]*Workload
	why     string
}

type ownerKey struct{ kind, namespace, name string }

// NewIndex reads nothing yet.
func NewIndex(hub *snapshot.Cluster) *Index { return &Index{hub: hub} }

// Of returns the Workload of a job of some kind, or nil, and why Workloads may be out of sight.
func (x *Index) Of(kind string, job metav1.Object) (_ *Workload, unseen string) {
	if x.byOwner == nil {
		x.fill(snapshot.List[Workload](x.hub, Workloads, ""))
	}
	return x.byOwner[ownerKey{kind, job.GetNamespace(), job.GetName()}], x.why
}

func (x *Index) fill(all snapshot.Found[Workload]) {
	x.byOwner, x.why = make(map[ownerKey]*Workload, len(all.Items)), all.Why
	for _, w := range all.Items {
		if owner := w.Owner(); owner != nil && w.DeletionTimestamp == nil {
			// A job that was resized, or made again, has older Workloads too.
			key := ownerKey{owner.Kind, w.Namespace, owner.Name}
			if other := x.byOwner[key]; other == nil || other.Is(Finished) && !w.Is(Finished) || other.CreationTimestamp.Before(&w.CreationTimestamp) {
				x.byOwner[key] = w
			}
		}
	}
}

// WorkloadOf is [Index.Of] for one job. It costs a live cluster one request, however many Workloads that has.
func WorkloadOf(hub *snapshot.Cluster, kind string, job metav1.Object) (_ *Workload, unseen string) {
	query := snapshot.Query{Kind: Workloads, Namespace: job.GetNamespace(), Name: upstream.SentFor(job)}
	if query.Name != "" {
		prebuilt := snapshot.Find[Workload](hub, query)
		return prebuilt.First(), prebuilt.Why
	}
	if hub.Live {
		query.Label = jobUIDLabel + "=" + string(job.GetUID())
	}
	index := NewIndex(hub)
	index.fill(snapshot.Find[Workload](hub, query))
	return index.Of(kind, job)
}

// Owner needs a Workload, and returns the job that it stands for, as MultiKueue finds that, or nil.
func (w *Workload) Owner() *metav1.OwnerReference {
	if owner := metav1.GetControllerOfNoCopy(w); owner != nil || len(w.OwnerReferences) == 0 {
		return owner
	}
	return &w.OwnerReferences[0]
}
