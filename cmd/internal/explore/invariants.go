package explore

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// The invariants. They speak of what a user sees, and know no bug.
const (
	workFinishes     = "WorkFinishes"
	runsOnce         = "RunsOnce"
	noRerun          = "NoRerun"
	noRestart        = "NoRestart"
	hubAgrees        = "HubAgrees"
	quotaReturns     = "QuotaReturns"
	nothingLeft      = "NothingLeft"
	othersWorkIsKept = "OthersWorkIsKept"
)

var invariants = []string{workFinishes, runsOnce, noRerun, noRestart, hubAgrees, quotaReturns, nothingLeft, othersWorkIsKept}

// Violation is a broken invariant. Its symptom describes the state of the objects, with no names and nothing of how
// that came about, so that all plans which run into one fault give the same Violation.
type Violation struct {
	Invariant string `json:"invariant"`
	Symptom   string `json:"symptom"`
}

func (t *trial) violate(v Violation) {
	if v == (Violation{}) || t.Ended() {
		return
	}
	t.with(func() { t.violation = cmp.Or(t.violation, v) })
	t.Fail("%s", v.Symptom)
}

// wanted reports whether the user still waits for the Job.
func (t *trial) wanted() bool {
	return locked(t, func() bool { return t.submitted && !t.deleted && t.finished != t.Mark() })
}

// executes reports whether a spoke has the Job, and means to run it.
func (t *trial) executes(s *lane.Site) bool {
	job := s.Job()
	return job.Exists() && job.Mark() == t.Mark() && !job.Suspended() && !job.Finished()
}

func (t *trial) succeededPods() (n int) {
	for _, spoke := range t.Spokes {
		n += len(slices.DeleteFunc(spoke.Pods(), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodSucceeded || !lane.ToldToEnd(pod) }))
	}
	return n
}

// checkAlways runs after every change.
func (t *trial) checkAlways() {
	hubJob, hub, succeeded := t.Hub.Job(), t.Hub.Workload(), t.succeededPods()
	var v Violation
	t.with(func() {
		if hubJob.Finished() {
			t.finished = hubJob.Mark()
		}
		for _, spoke := range t.Spokes {
			job, was := spoke.Job(), t.hosted[spoke]
			if t.excused[spoke] {
				t.excusedJobs[job.UID] = true
			}
			if spoke.Runs() && succeeded > 0 && !t.mayRerun && t.ending && was.Job != nil && was.UID != job.UID {
				v = Violation{noRerun, "the Job runs again after it has succeeded"}
			}
			if stopped := was.Job != nil && (was.UID != job.UID || job.Suspended()); stopped &&
				!t.excusedJobs[was.UID] && !t.deleted && was.Mark() == t.Mark() && succeeded == 0 && !t.ending {
				if v = (Violation{noRestart, "a running Job is stopped after the hub has evicted it with no cause"}); hub.Spoke() == spoke.NameOnHub() {
					v.Symptom = "a running Job is stopped on the spoke that the hub still names"
				}
			}
			if spoke.Runs() && hub.Spoke() == spoke.NameOnHub() {
				t.hosted[spoke] = job
			}
		}
		if t.ending && !t.mayRerun && succeeded > 1 {
			v = Violation{noRerun, "the Job runs again after it has succeeded"}
		}
	})
	t.violate(v)
}

// checkAtRest waits until the invariants hold that may take time. One that is still broken when the lane has been quiet
// for longer than any of Kueue's timers is a violation. With final, the Job must also be over and gone.
func (t *trial) checkAtRest(ctx context.Context, backoff time.Duration, final bool) {
	patience := max(t.WorkerLostTimeout()+t.Kueue.MultiKueue.GCInterval.Duration, backoff)
	// A step that is placed meanwhile is judged once the fleet has reacted to it.
	holds := func() bool { return t.atRest(final) == Violation{} || locked(t, func() bool { return t.disturbed }) }
	for began := time.Now(); !t.Until(ctx, patience, holds); {
		// The Job controller waits ever longer before it replaces a failed pod.
		backingOff := len(t.SpokesWhere(func(s *lane.Site) bool { return t.executes(s) && s.Job().Status.Failed > 0 && len(s.LivePods()) == 0 })) > 0
		if !backingOff || time.Since(began) > t.Env.Timeout || t.Ended() {
			t.violate(t.atRest(final))
			return
		}
	}
}

func (t *trial) atRest(final bool) Violation {
	return cmp.Or(
		Violation{quotaReturns, t.quotaIsHeld()}.ifAny(),
		Violation{hubAgrees, t.hubDisagrees()}.ifAny(),
		Violation{workFinishes, t.workWaits(final)}.ifAny(),
		Violation{nothingLeft, t.leftOver(final)}.ifAny())
}

func (v Violation) ifAny() Violation {
	if v.Symptom == "" {
		return Violation{}
	}
	return v
}

// reachable are the spokes that the hub can tell anything.
func (t *trial) reachable() []*lane.Site {
	return t.SpokesWhere(func(s *lane.Site) bool { return !t.isHeld(s) && !s.Link.IsCut() })
}

func (t *trial) quotaIsHeld() string {
	for _, workload := range t.Hub.Workloads() {
		switch {
		case !workload.HasQuota():
		case upstream.Orphaned(workload):
			return "a Workload whose Job is gone holds the hub's quota"
		case workload.Is(kueue.WorkloadEvicted):
			// A spoke that refuses requests may be why, and then the hub is right to wait.
			if t.has(func(f fault) bool { return !f.cut && f.site != t.Hub && !f.site.Preemptor().Exists() }) {
				continue
			}
			return "an evicted Workload holds the hub's quota, and " + t.copies(workload.Name)
		}
	}
	return ""
}

// copies describes the furthest that a Workload has got on any spoke that the hub reaches.
func (t *trial) copies(name string) string {
	some := func(holds func(lane.Workload) bool) bool {
		return len(t.SpokesWhere(func(s *lane.Site) bool { return !s.Link.IsCut() && holds(s.WorkloadNamed(name)) })) > 0
	}
	switch {
	case some(func(w lane.Workload) bool { return w.Is(kueue.WorkloadFinished) }):
		return "a connected spoke's copy has finished"
	case some(func(w lane.Workload) bool { return w.Is(kueue.WorkloadEvicted) }):
		return "a connected spoke's copy is evicted"
	case some(lane.Workload.Admitted):
		return "a connected spoke's copy is admitted"
	}
	return "no connected spoke has admitted it"
}

func (t *trial) hubDisagrees() string {
	job, hub := t.Hub.Job(), t.Hub.Workload()
	switch {
	case job.Complete() && job.Mark() == t.Mark() && t.succeededPods() == 0:
		return "the hub's Job shows the status of an earlier Job of its name"
	case !t.wanted():
		return ""
	case hub.Is(kueue.WorkloadFinished):
		return "the hub's Workload has finished, and its Job has not"
	}
	for _, spoke := range t.Spokes {
		there, named := spoke.Job(), hub.Spoke() == spoke.NameOnHub()
		switch {
		case named && t.has(func(f fault) bool { return f.site == spoke && f.cut && !f.short }):
			return "the hub still names a spoke that has been lost for longer than workerLostTimeout"
		case !slices.Contains(t.reachable(), spoke):
		case t.executes(spoke) && !named:
			return "a connected spoke runs the Job, and the hub does not name it"
		case t.executes(spoke) && !hub.Admitted():
			return "a spoke runs the Job, and the hub has not admitted it"
		case !named:
		case there.Exists() && there.Mark() != "" && there.Mark() != t.Mark():
			return "the hub's Job shows the status of an earlier Job of its name"
		case there.Exists() && there.Status.Failed < job.Status.Failed:
			return "the hub's Job counts more failed pods than its spoke's, and is not updated"
		case !there.Exists() || there.Suspended():
			return "the hub names a spoke that does not run the Job, and " + t.copies(hub.Name)
		case there.Status.Active != job.Status.Active || there.Status.Succeeded != job.Status.Succeeded || there.Status.Failed != job.Status.Failed:
			return "the hub's Job does not show the pods of its spoke's"
		}
	}
	return ""
}

func (t *trial) workWaits(final bool) string {
	hub := t.Hub.Workload()
	able := slices.DeleteFunc(t.reachable(), func(s *lane.Site) bool {
		// A copy of an earlier Job is in the way until the garbage collector comes.
		return !s.HasRoom() || !final && slices.ContainsFunc(s.Workloads(), func(w lane.Workload) bool { return w.Name != hub.Name })
	})
	approved := !t.workload.checked || locked(t, func() bool { return t.approving })
	onItsWay := len(t.SpokesWhere(func(s *lane.Site) bool { return hub.Spoke() == s.NameOnHub() && (s.Link.IsCut() || t.executes(s)) })) > 0
	if !t.wanted() || t.isHeld(t.Hub) || !approved || len(able) == 0 || onItsWay && !final {
		return ""
	}
	for _, spoke := range t.SpokesWhere(func(s *lane.Site) bool { return !s.Link.IsCut() && s.Workload().Admitted() }) {
		switch job := spoke.Job(); {
		case job.Exists() && job.Mark() == "":
			return "the spoke that has admitted the Workload has another Job of its name"
		case !job.Exists() && t.Copies() > 1:
			return "a spoke has admitted the Workload and gets no Job, while another still has a copy"
		case !job.Exists():
			return "the only spoke with a copy has admitted the Workload, and gets no Job"
		}
	}
	switch {
	case !hub.HasQuota():
		return "the hub's Workload is not queued again"
	case hub.Spoke() == "" && !able[0].Workload().Exists() && t.copies(hub.Name) == t.copies(""):
		return "a connected spoke with free quota gets no copy"
	}
	return "the Job does not finish, and " + t.copies(hub.Name)
}

func (t *trial) leftOver(final bool) string {
	if !final {
		return ""
	}
	for _, spoke := range t.reachable() {
		for _, workload := range spoke.Workloads() {
			// Whoever orphans a Workload asks for it to stay, but not for its pods to.
			if upstream.Orphaned(t.Hub.WorkloadNamed(workload.Name)) && !workload.HasQuota() && len(spoke.LivePods()) == 0 {
				return ""
			}
		}
		switch {
		case len(spoke.LivePods()) > 0:
			return "a pod outlives its Job on the hub"
		case len(spoke.Workloads()) > 0:
			return "a spoke keeps its copy of a Workload that is over"
		case !spoke.Empty():
			return "a spoke keeps a Job that has no Workload"
		}
	}
	return ""
}
