package causes

import (
	"fmt"
	"time"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

// ttlJobReruns can only suspect, since the spoke has deleted all that showed the first run.
func (t *trace) ttlJobReruns(d *dispatch) *symptom {
	if !d.runs() || !d.w.EvictedByCheck() {
		return nil
	}
	j := t.hubJob(d)
	if j == nil || j.Spec.TTL == nil {
		return nil
	}
	ttl, timeout := time.Duration(*j.Spec.TTL)*time.Second, t.installation(t.hub).WorkerLostTimeout()
	if ttl > timeout {
		return nil
	}
	_, spokes := t.branch().route(d)
	keep := fields{"ttlSecondsAfterFinished": nil}
	return suspected(report.Low, "It may be running a second time, after its spoke deleted the finished Job before the hub saw the result. "+
		"Check what it has done. The remedy removes the TTL, so that this run's result is kept.",
		lines(t.mergePatch(d.at, keep), t.mergePatch(d.on(t.hostOf(d.w, spokes).source()), keep)),
		fmt.Sprintf("its ttlSecondsAfterFinished is %d, which is within the workerLostTimeout of %s", *j.Spec.TTL, timeout),
		"an AdmissionCheck has evicted its Workload before, as MultiKueue's does when a spoke's copy is gone, and also when a spoke is lost or evicts it")
}
