package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/oc"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// Everything explains all unfinished work on the fleet's hubs, and returns one finding for each cause.
// It leaves out what the given findings of the catalogue's rules already say.
func Everything(f *snapshot.Fleet, bugs []report.Finding) (findings []report.Finding, unchecked []report.Unchecked) {
	all := groups{byKey: map[groupKey]*group{}, bugs: map[report.Object][]report.Finding{}}
	for _, finding := range bugs {
		all.bugs[finding.Object] = append(all.bugs[finding.Object], finding)
	}
	for _, hub := range f.Hubs {
		t := newTrace(f, hub, true)
		t.everyJob(func(own *trace, p position) {
			all.add(own, p)
			t.merge(&trace{unseen: own.unseen})
		})
		all.add(t.connections(), position{})
		for _, unseen := range t.unseen {
			unchecked = append(unchecked, gapOf(report.StuckWorkloads, unseen))
		}
	}
	for _, g := range all.order {
		findings = append(findings, g.finding())
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(len(b.Affected), len(a.Affected)))
	})
	return findings, unchecked
}

func gapOf(bug string, unseen report.Unseen) report.Unchecked {
	gap := report.Unchecked{Bug: bug, Reason: fmt.Sprintf("%s: %s.", unseen.Cluster, strings.TrimSuffix(unseen.Reason, ".")), Command: unseen.Command}
	if gap.Command != "" {
		gap.Reason += " Collect what is missing with: " + gap.Command
	}
	return gap
}

// allWorkloads lists the hub's, and records it if some may be out of sight.
func (t *trace) allWorkloads() snapshot.Found[queueing.Workload] {
	workloads := snapshot.List[queueing.Workload](t.hub, queueing.Workloads, "")
	if workloads.Sight < snapshot.Loose {
		t.miss(report.Unseen{Cluster: t.hub.Name, Reason: workloads.Why, Command: oc.CollectLists(t.hub, "kueue", queueing.Workloads, jobs,
			queueing.LocalQueues, queueing.ClusterQueues, queueing.ResourceFlavors, queueing.AdmissionChecks, queueing.MultiKueueConfigs, queueing.MultiKueueClusters)})
	}
	return workloads
}

// everyJob calls visit with a trace of its own for each unfinished Workload, and each job that should have one.
func (t *trace) everyJob(visit func(*trace, position)) {
	workloads := t.allWorkloads()
	if workloads.Sight == snapshot.Unserved {
		return
	}
	batch, runs := snapshot.List[batchJob](t.hub, jobs, ""), snapshot.List[tekton.PipelineRun](t.hub, deps.PipelineRuns, "")
	type name struct{ kind, namespace, name string }
	// Of a job's Workloads, an unfinished one counts.
	owned := make(map[name]*queueing.Workload, len(workloads.Items))
	for _, w := range workloads.Items {
		if owner := w.Owner(); owner != nil {
			if key := (name{owner.Kind, w.Namespace, owner.Name}); owned[key] == nil || !w.Is(queueing.Finished) {
				owned[key] = w
			}
		}
		// A cluster that is a spoke too has copies, which their own hub explains.
		if !w.Is(queueing.Finished) && w.DeletionTimestamp == nil && w.Labels[queueing.OriginLabel] == "" {
			own := t.branch()
			visit(own, own.fromWorkload(w))
		}
	}
	if workloads.Sight < snapshot.Loose {
		return
	}
	if batch.Sight < snapshot.Loose && t.hub.Live {
		t.missed(t.hub, jobs, batch.Why)
	}
	unqueued := func(kind *snapshot.Kind, object metav1.Object, read func() *job) {
		w := owned[name{kind.Name, object.GetNamespace(), object.GetName()}]
		if w != nil && !w.Is(queueing.Finished) || object.GetDeletionTimestamp() != nil || upstream.SentFor(object) != "" {
			return
		}
		if j, own := read(), t.branch(); j.outcome == "" && (w != nil || t.meantForKueue(j)) {
			visit(own, own.submitted(j, w))
		}
	}
	for _, object := range batch.Items {
		unqueued(jobs, object, func() *job { return ofJob(t.hub, object) })
	}
	for _, run := range runs.Items {
		unqueued(deps.PipelineRuns, run, func() *job { return ofRun(t.hub, run) })
	}
}

// connections finds the spokes that the hub cannot use, whether or not work waits for them. They are in no namespace.
func (t *trace) connections() *trace {
	own := t.branch()
	if len(t.hub.Namespaces) > 0 {
		return own
	}
	for _, check := range list[queueing.AdmissionCheck](t, t.hub, queueing.AdmissionChecks, "") {
		if check.Spec.ControllerName == queueing.MultiKueue {
			for _, s := range own.spokes(check) {
				own.merge(s.connection)
			}
		}
	}
	return own
}

// meantForKueue leaves alone the many jobs of a cluster that have nothing to do with queues, and those that somebody has paused.
func (t *trace) meantForKueue(j *job) bool {
	if parent := metav1.GetControllerOfNoCopy(j.meta); parent != nil && parent.Kind != "CronJob" ||
		j.started && (j.suspended || j.managedBy == queueing.MultiKueue) {
		return false
	}
	return j.meta.Labels[queueing.QueueLabel] != "" || j.suspended && j.managedBy == queueing.MultiKueue || j.kind == jobs && len(t.localQueues(j.namespace)) > 0
}
