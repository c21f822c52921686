package causes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func (t *trace) returningSpokeRestartsJob(d *dispatch) *symptom {
	if !d.runs() || d.at.kind == queueing.Workloads {
		return nil
	}
	_, spokes := t.route(d)
	named := slices.IndexFunc(spokes, func(s spoke) bool { return s.name == d.w.Spoke() })
	if named < 0 {
		return nil
	}
	for i, s := range spokes {
		if i == named {
			continue
		}
		// A spoke that was not seen is a gap only if it is lost, or if the work has lost a spoke before.
		reader := t
		if !s.lost() && !d.w.EvictedByCheck() {
			reader = t.branch()
		}
		if stale, _ := onSpoke[queueing.Workload](reader, s.identified(), queueing.Workloads, d.w); stale.Is(queueing.Admitted) && !stale.Is(queueing.Finished) {
			if found := t.staleCopy(d, spokes[named].identified(), s, stale); found != nil {
				return found
			}
		}
	}
	return nil
}

// staleCopy judges an admitted copy on another spoke than the host, which is the one that the hub names.
func (t *trace) staleCopy(d *dispatch, host, other spoke, stale *queueing.Workload) *symptom {
	current, gone := onSpoke[queueing.Workload](t, host, queueing.Workloads, d.w)
	// MultiKueue compares the times as they are written, whatever the spokes' clocks.
	if stale.Since(queueing.Admitted).After(cmp.Or(current, d.w).Since(queueing.Admitted)) || !t.overdue(t.hub, d.w.Since(queueing.Admitted)) {
		return nil
	}
	evidence := fmt.Sprintf("the hub has given it to %s, and %s has a copy that was admitted at %s", host.name, other.label(), stamp(stale.Since(queueing.Admitted)))
	if gone && !other.lost() {
		found := struck("A lost spoke has come back, and MultiKueue has ended the job on the spoke to which it had moved. Only the older copy is left, "+
			"so let that finish. Next time, delete such copies before a spoke reconnects.",
			t.on(d.on(other.cluster), "describe"), evidence, host.label()+" no longer has its Workload")
		found.state = report.Running
		return found
	}
	if gone {
		return nil
	}
	remedy := t.on(placeOf(other.cluster, queueing.Workloads, d.w), "delete", "--ignore-not-found")
	if old, _ := t.job(d.on(other.cluster)); old != nil && upstream.SentFor(old.meta) == d.w.Name {
		remedy = lines(t.saveAndDelete(old.place), remedy)
	}
	found := suspected(report.High, "Another spoke has an older copy. Once the hub reaches that spoke, MultiKueue will end the job where it runs now. "+
		"The remedy deletes the older copy, which ends its pods.", remedy, evidence)
	if other.lost() {
		found.Evidence = append(found.Evidence, "the hub does not reach "+other.name)
	}
	if current == nil {
		// The older copy may be the only one that is left.
		found.Summary = "Another spoke than the hub names has an older copy, for which MultiKueue ends the newer. Give both spokes, to learn which one to keep."
		found.Remedy = t.on(d.on(other.cluster), "describe")
		found.doubt(host.name + " was not seen, so that may have happened already")
	}
	return found
}
