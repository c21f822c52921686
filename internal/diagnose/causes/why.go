package causes

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/rules"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
)

var shortNames = map[*snapshot.Kind][]string{
	jobs: nil, deps.PipelineRuns: {"pr", "prs"}, queueing.Workloads: {"wl", "kwl"}, rules.HostedClusters: {"hc", "hcs"}, rules.ClusterInstances: nil,
}

// kindNamed finds a kind as kubectl does, or returns nil.
func kindNamed(name string) *snapshot.Kind {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	for kind, short := range shortNames {
		if (name == strings.ToLower(kind.Name) || name == kind.Resource || slices.Contains(short, name)) && (group == "" || strings.HasSuffix("."+group, "."+kind.Group)) {
			return kind
		}
	}
	return nil
}

// Explain says where one object on the fleet's first hub stands. The error is for one that was not found.
func Explain(f *snapshot.Fleet, kind, namespace, name string) (*report.Explanation, error) {
	t := newTrace(f, f.Hubs[0], false)
	at := place{t.hub, kindNamed(kind), namespace, name}
	p, w, found := t.explain(&at, kind)
	switch {
	case found:
	case len(t.unseen) > 0:
		return nil, fmt.Errorf("%s/%s in namespace %s could not be read on %s: %s", kind, name, namespace, t.hub.Name, t.unseen[0].Reason)
	case at.kind == nil:
		return nil, fmt.Errorf("no Workload in namespace %s on %s belongs to a %s named %s. The kinds are Job, PipelineRun, Workload, HostedCluster, ClusterInstance, "+
			"and any that Kueue has made a Workload for", namespace, t.hub.Name, kind, name)
	default:
		return nil, fmt.Errorf("%s has no %s. Give its namespace with -n", t.hub.Name, at.object())
	}
	subject := at
	if at.kind == queueing.Workloads {
		subject, _ = ownerOf(t.hub, w)
	}
	t.addDispatchBugs(subject, w, &p)
	t.addBugs(subject, w, &p)
	out := &report.Explanation{
		APIVersion: report.APIVersion, Kind: "Explanation", Object: at.object(), State: p.state, Summary: p.summary, Path: p.step,
		Causes: []report.Cause{}, Unseen: append([]report.Unseen{}, t.unseen...),
	}
	for _, c := range t.causes {
		if out.Causes = append(out.Causes, c.Cause); c.rule.backsOff && w != nil {
			out.Causes[len(out.Causes)-1].Remedy = lines(c.Remedy, t.retry(w))
		}
	}
	return out, nil
}

// explain also returns the object's Workload, if it has one. It fills in a kind that only a Workload tells.
func (t *trace) explain(at *place, kind string) (p position, w *queueing.Workload, found bool) {
	switch at.kind {
	case rules.HostedClusters:
		if cluster, _ := get[hypershift.HostedCluster](t, *at); cluster != nil {
			return t.hostedCluster(cluster), nil, true
		}
	case rules.ClusterInstances:
		if instance, _ := get[siteconfig.ClusterInstance](t, *at); instance != nil {
			return t.clusterInstance(instance), nil, true
		}
	case queueing.Workloads:
		if w, _ = get[queueing.Workload](t, *at); w != nil {
			return t.fromWorkload(w), w, true
		}
	case nil:
		kind, _, _ = strings.Cut(kind, ".")
		for _, w := range find[queueing.Workload](t, t.hub, snapshot.Query{Kind: queueing.Workloads, Namespace: at.namespace}).Items {
			if owner, owned := ownerOf(t.hub, w); owned && owner.name == at.name && (strings.EqualFold(kind, owner.kind.Name) || strings.EqualFold(kind, owner.kind.Resource)) {
				*at = owner
				return t.fromWorkload(w), w, true
			}
		}
	default:
		if j, _ := t.job(*at); j != nil {
			p, w = t.fromJob(j)
			return p, w, true
		}
	}
	return p, nil, false
}

func (t *trace) fromJob(j *job) (position, *queueing.Workload) {
	w, unseen := queueing.WorkloadOf(t.hub, j.kind.Name, j.meta)
	if parent := metav1.GetControllerOf(j.meta); w == nil && parent != nil {
		// Kueue queues the parent of a Job that is part of something larger, such as a JobSet.
		if w, _ = queueing.WorkloadOf(t.hub, parent.Kind, &metav1.ObjectMeta{Namespace: j.namespace, Name: parent.Name, UID: parent.UID}); w != nil {
			return t.fromWorkload(w), w
		}
	}
	if w == nil && unseen != "" && j.outcome == "" {
		t.missed(t.hub, queueing.Workloads, unseen)
		if j.suspended || j.managedBy == queueing.MultiKueue {
			return position{report.Waiting, "Its Workload would say why, and was not seen.", j.step(j.status)}, nil
		}
	}
	return t.submitted(j, w), w
}

// fromWorkload starts the path at the Workload's job, if that is seen.
func (t *trace) fromWorkload(w *queueing.Workload) position {
	if at, owned := ownerOf(t.hub, w); owned {
		if j, _ := t.branch().job(at); j != nil {
			return t.submitted(j, w)
		}
	}
	return t.workload(w, nil)
}

// addBugs puts what the catalogue's rules find in one object before the other causes.
func (t *trace) addBugs(subject place, w *queueing.Workload, p *position) {
	if subject.kind == nil {
		return
	}
	only := map[*snapshot.Kind]string{subject.kind: subject.name, queueing.Workloads: ""}
	if w != nil {
		only[queueing.Workloads] = w.Name
	}
	var bugs []*cause
	for _, finding := range rules.About(t.Fleet, subject.namespace, only) {
		if finding.Object != subject.object() || t.restates(finding.Bug) {
			continue
		}
		bugs = append(bugs, causeOf(finding))
		if finding.Severity == report.Error && finding.Confidence == report.High {
			// The bug is the explanation that was lacking.
			t.causes = slices.DeleteFunc(t.causes, func(c *cause) bool { return c.rule == unexplained })
			if p.state != report.Finished {
				p.state, p.summary = report.Stuck, "It shows the known bug "+finding.Bug+"."
			}
			t.causes, bugs = append(bugs, t.causes...), nil
		}
	}
	t.causes = append(t.causes, bugs...)
}

// addDispatchBugs is addBugs for the bugs in MultiKueue's dispatch. The subject is zero for a Workload with no owner.
func (t *trace) addDispatchBugs(subject place, w *queueing.Workload, p *position) {
	d := t.dispatchOf(subject, w)
	if d == nil {
		return
	}
	for _, bug := range dispatchBugs {
		found, unseen := t.judge(bug, d)
		if t.merge(&trace{unseen: unseen}); found == nil {
			continue
		}
		t.causes = slices.DeleteFunc(t.causes, func(c *cause) bool { return covers(found.Finding, c.rule) })
		if found.state == "" || p.state == report.Finished {
			t.causes = append(t.causes, causeOf(found.Finding))
			continue
		}
		if t.causes = slices.Insert(t.causes, 0, causeOf(found.Finding)); p.state != report.Stuck || found.state == report.Stuck {
			p.state, p.summary = found.state, "It shows the known bug "+bug.id+"."
		}
	}
}

func causeOf(bug report.Finding) *cause {
	return &cause{rule: &rule{}, Cause: report.Cause{
		ID: bug.Bug, Cluster: bug.Cluster, Object: bug.Object, Summary: bug.Summary, Evidence: bug.Evidence, Remedy: bug.Remedy,
	}}
}

// sameAs has the causes that say, more exactly, what a bug's finding says.
var sameAs = map[string][]*rule{
	"spoke-not-prepared": {spokeNamespaceMissing, spokeLocalQueueMissing},
	"run-name-collision": {spokeJobNameTaken},
}

func (t *trace) restates(bug string) bool { return slices.ContainsFunc(sameAs[bug], t.has) }
