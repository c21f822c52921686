package causes

import (
	"fmt"
	"slices"

	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func (t *trace) evictedJobKeepsQuota(d *dispatch) *symptom {
	if !d.w.Is(queueing.Evicted) || !d.w.Is(queueing.QuotaReserved) {
		return nil
	}
	j := t.hubJob(d)
	if j == nil || !j.Spec.Suspend || j.Status.Active == 0 {
		return nil
	}
	_, spokes := t.route(d)
	summary, where := "It was evicted, and keeps the hub's quota because no spoke has a copy that could report that its pods have stopped.", "no spoke has a copy of it"
	lost := slices.IndexFunc(spokes, spoke.lost)
	switch {
	case lost >= 0:
		summary, where = "It was evicted, and keeps the hub's quota until a lost spoke reports that its pods have stopped. "+
			"The remedy queues it again, so it may run twice if that spoke still runs it.", "the hub does not reach "+spokes[lost].name
	case len(spokes) == 0:
		return nil
	}
	found := struck(summary, t.on(d.at, "patch", "--subresource=status", "--type=merge", "-p", asJSON(fields{"status": fields{"active": 0, "ready": 0}})),
		says("its Workload still has quota, and", *d.w.Condition(queueing.Evicted)),
		fmt.Sprintf("it is suspended, and its status.active is %d", j.Status.Active), where)
	for _, s := range spokes {
		if s.lost() {
			continue
		}
		switch there, absent := onSpoke[batchJob](t, s.identified(), jobs, j); {
		case there != nil && upstream.SentFor(there) == d.w.Name:
			// That copy will bring the count down.
			return nil
		case there == nil && !absent && lost < 0:
			// From the hub alone, this looks like any pod that is slow to stop.
			return nil
		case there == nil && !absent:
			found.doubt(s.name + " was not seen, and may still be stopping it")
		}
	}
	if !t.overdue(t.hub, d.w.Since(queueing.Evicted)) {
		return nil
	}
	return found
}
