package causes

import (
	"cmp"
	"slices"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
)

// A dispatchBug detects one of the catalogue's bugs in MultiKueue's dispatch. These are here and not in package rules,
// because they need to know which source is which of the hub's spokes.
type dispatchBug struct {
	id string
	// find returns nil if the work does not show the bug. It records on the trace what it needed and could not see.
	find func(*trace, *dispatch) *symptom
	// afterEnd is true if it is also asked about a Job that has finished, whose Workload may be gone.
	afterEnd bool
	// replaces has the causes that are vaguer or wrong once the bug has struck.
	replaces []*rule
}

// dispatchBugs is in the catalogue's order.
var dispatchBugs = []dispatchBug{
	{id: "evicted-job-keeps-quota", find: (*trace).evictedJobKeepsQuota, replaces: []*rule{unexplained}},
	{id: "moved-job-wedges", find: (*trace).movedJobWedges, replaces: []*rule{unexplained}},
	{id: "orphan-delete-leaves-job", find: (*trace).orphanDeleteLeavesJob, replaces: []*rule{unexplained, noAdapter, workloadInactive}},
	{id: "recreated-job-never-runs", find: (*trace).recreatedJobNeverRuns, afterEnd: true, replaces: []*rule{spokeJobNameTaken}},
	{id: "refusing-spoke-holds-job", find: (*trace).refusingSpokeHoldsJob},
	{id: "returned-spoke-unused", find: (*trace).returnedSpokeUnused, replaces: []*rule{notNominated}},
	{id: "returning-spoke-restarts-job", find: (*trace).returningSpokeRestartsJob},
	{id: "ttl-job-reruns", find: (*trace).ttlJobReruns},
}

// A symptom is a finding, with the state that it gives the work. That is empty if it changes none.
type symptom struct {
	report.Finding
	state report.State
}

// struck returns the symptom of a bug that has struck for certain, and holds the work until somebody acts.
func struck(summary, remedy string, evidence ...string) *symptom {
	s := suspected(report.High, summary, remedy, evidence...)
	s.Severity, s.state = report.Error, report.Stuck
	return s
}

// suspected returns a warning.
func suspected(confidence report.Confidence, summary, remedy string, evidence ...string) *symptom {
	return &symptom{Finding: report.Finding{Severity: report.Warning, Confidence: confidence, Summary: summary, Remedy: remedy, Evidence: evidence}}
}

// doubt records evidence that was out of sight.
func (s *symptom) doubt(fact string) {
	s.Confidence, s.Evidence = report.Medium, append(s.Evidence, fact)
}

// judge asks one bug about one piece of work.
func (t *trace) judge(bug dispatchBug, d *dispatch) (*symptom, []report.Unseen) {
	if d.ended && !bug.afterEnd {
		return nil, nil
	}
	own := t.branch()
	found := bug.find(own, d)
	if found != nil {
		found.Bug, found.Cluster, found.Object = bug.id, t.hub.Name, d.at.object()
	}
	return found, own.unseen
}

// DispatchBugs returns the ids that [FindDispatchBugs] takes, in the catalogue's order.
func DispatchBugs() (ids []string) {
	for _, bug := range dispatchBugs {
		ids = append(ids, bug.id)
	}
	return ids
}

// A BugResult is what was found of one bug.
type BugResult struct {
	Bug      string
	Findings []report.Finding
	// Unchecked has what was out of sight about a batch Job or an ownerless Workload that may show the bug.
	Unchecked []report.Unchecked
	// Background has the other gaps, such as a dump with no Workloads. [Everything] reports the like of them too.
	Background []report.Unchecked
}

// FindDispatchBugs looks for the bugs with these ids, in one pass over each hub's Workloads and Jobs.
func FindDispatchBugs(f *snapshot.Fleet, ids []string) (results []BugResult) {
	bugs := slices.DeleteFunc(slices.Clone(dispatchBugs), func(bug dispatchBug) bool { return !slices.Contains(ids, bug.id) })
	if len(bugs) == 0 {
		return nil
	}
	results = make([]BugResult, len(bugs))
	unchecked, background := make([]trace, len(bugs)), make([]trace, len(bugs))
	for _, hub := range f.Hubs {
		t := newTrace(f, hub, true)
		t.everyDispatch(func(d *dispatch) {
			for i, bug := range bugs {
				found, unseen := t.judge(bug, d)
				if found != nil {
					results[i].Findings = append(results[i].Findings, found.Finding)
				}
				if d.at.kind == jobs || d.at.kind == queueing.Workloads {
					unchecked[i].merge(&trace{unseen: unseen})
				} else {
					background[i].merge(&trace{unseen: unseen})
				}
			}
		})
		for i := range bugs {
			background[i].merge(t)
		}
	}
	for i, bug := range bugs {
		results[i].complete(bug.id, unchecked[i].unseen, background[i].unseen)
	}
	return results
}

func (r *BugResult) complete(id string, unchecked, background []report.Unseen) {
	r.Bug = id
	entry, _ := catalog.Find(id) // A test keeps the ids in step with the catalogue.
	for i := range r.Findings {
		r.Findings[i].Ticket = entry.Ticket
	}
	slices.SortStableFunc(r.Findings, func(a, b report.Finding) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Object.String(), b.Object.String()))
	})
	for _, unseen := range unchecked {
		r.Unchecked = append(r.Unchecked, gapOf(id, unseen))
	}
	for _, unseen := range background {
		if !slices.Contains(unchecked, unseen) {
			r.Background = append(r.Background, gapOf(id, unseen))
		}
	}
}
