package causes

import (
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func (t *trace) orphanDeleteLeavesJob(d *dispatch) *symptom {
	if !upstream.Orphaned(d.w) {
		return nil
	}
	found := struck("Its job was deleted with --cascade=orphan, and MultiKueue cleans no spoke for a Workload with no owner. "+
		"The remedy deletes the Workload, which frees its quota and ends any job that still runs on a spoke.",
		t.saveAndDelete(d.at), "it was made for a job, and has no ownerReferences")
	q, spokes := t.route(d)
	running, unseen := false, len(spokes) == 0 && !q.whole && d.w.Spoke() != ""
	for _, s := range spokes {
		there, absent := onSpoke[queueing.Workload](t, s, queueing.Workloads, d.w)
		if there.Is(queueing.Admitted) && !there.Is(queueing.Finished) && !there.Deactivated() {
			running, found.Evidence = true, append(found.Evidence, s.label()+" still has an admitted copy")
		}
		unseen = unseen || there == nil && !absent
	}
	switch holdsQuota := d.w.Is(queueing.QuotaReserved) && !d.w.Is(queueing.Finished); {
	case running:
	case holdsQuota && unseen:
		found.doubt("it holds the hub's quota, and a spoke that was not seen may still run its job")
	case holdsQuota && len(spokes) > 0:
		found.Evidence = append(found.Evidence, "no spoke runs its job, but it holds the hub's quota")
	default:
		return nil
	}
	// Nothing records when the owner went, but MultiKueue then rejects the Workload.
	changed := latest(d.w.CreationTimestamp.Time, d.w.Since(queueing.Evicted))
	for _, check := range d.w.Status.Checks {
		changed = latest(changed, check.Since.Time)
	}
	if !t.overdue(t.hub, changed) {
		return nil
	}
	return found
}
