package causes

import (
	"fmt"

	"github.com/spokeproof/spokeproof/internal/upstream"
)

func (t *trace) movedJobWedges(d *dispatch) *symptom {
	if !d.runs() {
		return nil
	}
	j := t.hubJob(d)
	if j == nil || j.Status.Failed == 0 {
		return nil
	}
	_, spokes := t.route(d)
	host := t.hostOf(d.w, spokes)
	if host.name == "" {
		return nil
	}
	there, _ := onSpoke[batchJob](t, host, jobs, j)
	if there == nil || upstream.SentFor(there) != d.w.Name || there.Status.Failed >= j.Status.Failed || !t.overdue(host.cluster, there.CreationTimestamp.Time) {
		return nil
	}
	return struck("It has moved, and its new copy counts fewer failed pods than the hub. Kubernetes refuses to lower that count, "+
		"so the hub will not see it finish. The remedy raises the copy's count, which its backoffLimit is held against.",
		t.on(d.on(host.cluster), "patch", "--subresource=status", "--type=merge", "-p", asJSON(fields{"status": fields{"failed": j.Status.Failed}})),
		fmt.Sprintf("its status.failed is %d on the hub, and %d on %s", j.Status.Failed, there.Status.Failed, host.label()),
		"its Workload is admitted for "+d.w.Spoke())
}
