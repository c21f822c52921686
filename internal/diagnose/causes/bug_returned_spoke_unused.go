package causes

import (
	"fmt"
	"slices"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func (t *trace) returnedSpokeUnused(d *dispatch) *symptom {
	if !d.awaitsSpoke() {
		return nil
	}
	q, spokes := t.route(d)
	reserved := d.w.Since(queueing.QuotaReserved)
	for _, s := range spokes {
		if !s.connected() || slices.Contains(d.w.Status.Nominated, s.name) {
			continue
		}
		// Other dispatchers leave spokes out on purpose, and none offers work that a spoke has admitted.
		returned, dispatcher := s.link.Active().LastTransitionTime.Time, t.dispatcher()
		if returned.Before(reserved) || dispatcher != "" && dispatcher != upstream.AllAtOnce || t.hostOf(d.w, spokes).cluster != nil {
			continue
		}
		if t.seenWithCopy(d.w, s, spokes) || !t.dispatchOverdue(t.hub, returned, q.cluster) {
			continue
		}
		found := suspected(report.High, "A spoke has come back while it was waiting, and MultiKueue does not offer it there. The remedy makes it look again.",
			t.retry(d.w), fmt.Sprintf("its Workload has had quota since %s, and its nominatedClusterNames are %v", stamp(reserved), d.w.Status.Nominated),
			fmt.Sprintf("MultiKueueCluster %s has been Active since %s", s.name, stamp(returned)))
		switch none := len(d.w.Status.Nominated) == 0; {
		case none && dispatcher == "":
			// An external dispatcher that does not run is the likelier cause.
			return nil
		case none:
			found.Severity, found.state = report.Error, report.Stuck
		case dispatcher == "":
			found.doubt("Kueue's configuration was not seen, and a dispatcher other than the default may leave a spoke out on purpose")
		}
		return found
	}
	return nil
}

// seenWithCopy records no gap, since the nomination is enough to go by. A spoke whose source was guessed
// is known to have a copy only if all such sources have one.
func (t *trace) seenWithCopy(w *queueing.Workload, s spoke, spokes []spoke) bool {
	return !slices.ContainsFunc(spokes, func(other spoke) bool {
		if other.name != s.name && (!s.guessed || !other.guessed) {
			return false
		}
		there, _ := onSpoke[queueing.Workload](t.branch(), other, queueing.Workloads, w)
		return there == nil
	})
}
