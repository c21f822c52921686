package causes

import (
	"fmt"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

var spokeJobNameTaken = define(rule{id: "spoke-job-name-taken", ofOneJob: true, backsOff: true})

// placed follows a Workload on the one spoke that has admitted it.
func (t *trace) placed(w *queueing.Workload, j *job, hubQueue queue, s spoke) position {
	p := position{state: report.Running, summary: fmt.Sprintf("It was sent to %s.", s.label())}
	if t.merge(s.connection); s.cluster == nil || len(s.connection.causes) > 0 {
		if p.step = t.unreadStep(s); j.known() && j.kind == jobs && !j.ready {
			p.state, p.summary = report.Waiting, fmt.Sprintf("It was sent to %s, where its pods are not ready. The hub does not show why.", s.label())
		}
		return t.orStuck(p)
	}
	at := placeOf(s.cluster, queueing.Workloads, w)
	there, absent := get[queueing.Workload](t, at)
	jobAt, owned := ownerOf(s.cluster, w)
	if p.step = at.step("is admitted"); absent {
		p.state, p.summary, p.step.Status = report.Waiting, fmt.Sprintf("It is gone from %s, and the hub has yet to notice.", s.label()), "does not exist"
		t.kueueStopped(t.hub)
		t.miss(report.Unseen{Cluster: s.label(), Reason: "nothing records since when a Workload has been gone. If that lasts, the log of the hub's Kueue says why"})
	} else if there == nil {
		p.step.Status = "was not seen"
	}
	if absent || !owned {
		return t.orStuck(p)
	}
	switch copied, absent := t.job(jobAt); {
	case copied != nil && t.foreign(copied, there):
		t.namesake(copied)
		p.step.Steps = []report.Step{copied.step("is another job of the same name")}
	case copied != nil && there.Is(queueing.Finished):
		p.summary, p.step.Status = fmt.Sprintf("It has finished on %s, which the hub has yet to show.", s.label()), "has finished"
		p.step.Steps = []report.Step{copied.step(copied.status)}
		if t.kueueStopped(t.hub); len(t.causes) == 0 && t.dispatchOverdue(s.cluster, there.Since(queueing.Finished), hubQueue.cluster) {
			t.found(unexplained, placeOf(t.hub, queueing.Workloads, w), "It has finished on its spoke, and MultiKueue does not bring that to the hub.",
				t.kueueLog(t.hub, w.Name), says("its copy", *there.Condition(queueing.Finished)))
		}
	case copied != nil:
		t.integration(s.cluster, copied.kind)
		on := t.running(copied, w)
		p.state, p.summary, p.step.Steps = on.state, on.summary, []report.Step{on.step}
	case absent:
		p.state, p.summary = report.Waiting, fmt.Sprintf("%s has admitted it, and waits for MultiKueue to create the %s.", s.label(), jobAt.kind.Name)
		p.step.Steps = []report.Step{jobAt.step("does not exist")}
		if t.access(s, w.Namespace, []string{"create"}, jobAt.kind); len(t.causes) == 0 && there != nil &&
			t.dispatchOverdue(s.cluster, there.Since(queueing.Admitted), hubQueue.cluster) {
			t.refused(jobAt, w, "This spoke has admitted the Workload, and MultiKueue cannot create the job on it. It tries no other spoke.")
		}
	}
	return t.orStuck(p)
}

// foreign reports whether a spoke's job is not the one that was sent for its Workload, which is nil if it was not seen.
func (t *trace) foreign(copied *job, there *queueing.Workload) bool {
	origin, sentFor := copied.meta.Labels[queueing.OriginLabel], upstream.SentFor(copied.meta)
	switch {
	case origin == "" && sentFor == "":
		return true
	case there == nil:
		return false
	}
	// A job that is resized names its new Workload a moment later. Some kinds name none.
	return origin != there.Labels[queueing.OriginLabel] || sentFor != "" && sentFor != there.Name && t.overdue(copied.cluster, there.Since(queueing.Admitted))
}

// namesake deletes only a job that has finished, since it is somebody else's.
func (t *trace) namesake(other *job) {
	remedy := lines(comment("Submit yours under another name, or agree with this job's owner to delete it."), t.on(other.place, "describe"))
	if other.outcome != "" {
		remedy = t.saveAndDelete(other.place)
	}
	t.found(spokeJobNameTaken, other.place, "The spoke that admitted the work has another job of the same name. MultiKueue tries no other spoke.", remedy,
		"its labels show that it was not sent for this Workload", "it "+other.status)
}
