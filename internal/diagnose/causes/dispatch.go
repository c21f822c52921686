package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/oc"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

var (
	spokeNamespaceMissing   = define(rule{id: "spoke-namespace-missing", topic: topicNamespaces, backsOff: true})
	spokeLocalQueueMissing  = define(rule{id: "spoke-localqueue-missing", topic: topicQueues})
	spokeIntegrationMissing = define(rule{id: "spoke-integration-missing", topic: topicIntegrations})
	notNominated            = define(rule{id: "not-nominated"})
)

// hostOf returns the spoke that has admitted a Workload. It is zero if none has.
func (t *trace) hostOf(w *queueing.Workload, spokes []spoke) spoke {
	admits := func(s spoke) bool {
		if s.cluster == nil {
			return false
		}
		there, _ := get[queueing.Workload](t.branch(), placeOf(s.cluster, queueing.Workloads, w))
		return there.Is(queueing.Admitted)
	}
	named, admitting := slices.IndexFunc(spokes, func(s spoke) bool { return s.name == w.Spoke() }), slices.IndexFunc(spokes, admits)
	switch {
	case named >= 0 && spokes[named].guessed && admitting >= 0 && spokes[admitting].guessed:
		host := spokes[named]
		host.cluster = spokes[admitting].cluster
		return host
	case named >= 0:
		return spokes[named]
	case admitting >= 0 && w.Is(queueing.QuotaReserved):
		return spokes[admitting]
	}
	return spoke{}
}

// offered follows a Workload that the hub has not admitted to each spoke. due is false if the hub itself still holds it back.
// The faults of the spokes are then found all the same, so that they are mended together.
func (t *trace) offered(w *queueing.Workload, j *job, q queue, spokes []spoke, due bool) (p position) {
	if host := t.hostOf(w, spokes); due && host.cluster != nil {
		// MultiKueue has dropped the other spokes.
		p = t.placed(w, j, q, host)
		p.step = report.Step{Steps: []report.Step{p.step}}
		return p
	}
	var waits []string
	for _, s := range spokes {
		own := t.branch()
		step, waitsFor := own.onSpoke(w, j, q, s, due)
		if due || len(own.causes) > 0 {
			p.step.Steps = append(p.step.Steps, step)
		}
		if t.merge(own); len(own.causes) == 0 && waitsFor != "" {
			waits = append(waits, fmt.Sprintf("On %s it waits for %s.", s.label(), waitsFor))
		}
	}
	if len(t.Spokes) == 0 && len(waits) > 0 {
		waits = []string{"No spoke has admitted it. The hub does not show why, so it may be stuck there."}
	}
	if p.state, p.summary = report.Waiting, strings.Join(waits, " "); len(waits) > 0 {
		return p
	}
	if len(t.causes) == 0 {
		at := placeOf(t.hub, queueing.Workloads, w)
		t.found(notNominated, placeOf(t.hub, queueing.AdmissionChecks, q.multiKueue),
			fmt.Sprintf("The dispatcher, %s, has nominated none of its spokes. It may not be running.", cmp.Or(t.dispatcher(), "which is Kueue's own")),
			t.kueueLog(t.hub, w.Name), fmt.Sprintf("%s has had quota since %s, and its nominatedClusterNames are %v", at.object(), stamp(w.Since(queueing.QuotaReserved)), w.Status.Nominated))
	}
	p.state, p.summary = report.Stuck, "No spoke can take it."
	return p
}

func (t *trace) dispatcher() string {
	return ptr.Deref(t.installation(t.hub).Config, queueing.Configuration{}).MultiKueue.DispatcherName
}

// unreadStep is the step for a spoke that the hub cannot reach, or that we cannot see.
func (t *trace) unreadStep(s spoke) report.Step {
	at := place{t.hub, queueing.MultiKueueClusters, "", s.name}
	switch {
	case len(s.connection.causes) == 0:
		t.missSpoke(s)
		return at.step("leads to a spoke that was not seen")
	case s.link == nil:
		return at.step("does not exist")
	}
	return at.step("is not Active")
}

// onSpoke judges one spoke for a Workload that none has admitted. waitsFor is empty if the spoke will not be offered it.
func (t *trace) onSpoke(w *queueing.Workload, j *job, hubQueue queue, s spoke, due bool) (step report.Step, waitsFor string) {
	if t.merge(s.connection); s.cluster == nil {
		return t.unreadStep(s), "something that the hub does not show"
	}
	at := placeOf(s.cluster, queueing.Workloads, w)
	q := t.prepared(s, hubQueue.local)
	if q.cluster != nil {
		t.fits(s.cluster, q.cluster, w.Requests())
	}
	rights := t.branch()
	if owner, owned := ownerOf(s.cluster, w); owned && len(s.connection.causes) == 0 {
		t.integration(s.cluster, owner.kind)
		once(rights, memoKey{"access " + owner.kind.Resource, s.cluster, w.Namespace, s.name}, func(t *trace) bool {
			t.access(s, w.Namespace, []string{"create"}, queueing.Workloads, owner.kind)
			return true
		})
		t.merge(&trace{causes: rights.causes})
	}
	if len(s.connection.causes) > 0 {
		return t.unreadStep(s), ""
	}
	if !due {
		return at.step("would not be admitted"), "the hub"
	}
	there, absent := get[queueing.Workload](t, at)
	switch nominated := slices.Contains(w.Status.Nominated, s.name) || s.guessed && len(w.Status.Nominated) > 0; {
	case there != nil:
		if q.lacksQueue(there) {
			t.unprepared(s, hubQueue.local)
		}
		if there.Deactivated() {
			t.deactivated(s.cluster, there)
		}
		status, waitsFor := t.admission(s.cluster, there, j, q, false)
		return at.step(status), cmp.Or(waitsFor, "Kueue to admit it")
	case !absent:
		return at.step("was not seen"), "something that was not seen"
	case len(t.causes) > 0:
	case !nominated && t.dispatcher() == upstream.Incremental && len(w.Status.Nominated) > 0:
		return at.step("does not exist yet"), "a later round of the dispatcher"
	case !t.dispatchOverdue(t.hub, w.Since(queueing.QuotaReserved), hubQueue.cluster):
		return at.step("does not exist yet"), "MultiKueue to copy it"
	case !nominated:
		return at.step("does not exist, as this spoke is not nominated"), ""
	default:
		t.merge(rights)
		t.refused(at, w, "MultiKueue has nominated this spoke, and cannot create the Workload on it.")
	}
	return at.step("does not exist"), ""
}

// prepared finds what keeps a spoke from admitting the work of one of the hub's LocalQueues.
func (t *trace) prepared(s spoke, onHub *queueing.LocalQueue) queue {
	return once(t, memoKey{"prepared", s.cluster, onHub.Namespace, onHub.Name}, func(t *trace) queue {
		q := t.queue(s.cluster, onHub.Namespace, onHub.Name)
		if q.cluster != nil {
			t.selects(s.cluster, q.cluster, onHub.Namespace)
		}
		if _, absent := get[corev1.Namespace](t.branch(), place{s.cluster, snapshot.Namespaces, "", onHub.Namespace}); q.absent || q.local == nil && absent {
			t.unprepared(s, onHub)
		}
		return q
	})
}

// unprepared judges a spoke that lacks one of the hub's LocalQueues.
func (t *trace) unprepared(s spoke, onHub *queueing.LocalQueue) {
	at, namespace := placeOf(s.cluster, queueing.LocalQueues, onHub), place{s.cluster, snapshot.Namespaces, "", onHub.Namespace}
	create, _ := t.createLocalQueue(at, onHub.APIVersion, onHub.Spec.ClusterQueue)
	evidence := fmt.Sprintf("the hub has LocalQueue %s/%s, and MultiKueue keeps a job's namespace and queue name", at.namespace, at.name)
	if _, absent := get[corev1.Namespace](t.branch(), namespace); absent {
		t.found(spokeNamespaceMissing, namespace, "It does not exist, so MultiKueue cannot create anything in it.",
			lines(oc.Kubectl.Copy(t.hub, s.cluster, snapshot.Namespaces, "", at.namespace, "create"), create), evidence)
		return
	}
	t.found(spokeLocalQueueMissing, at, "It does not exist, so the spoke queues nothing that names it.", create,
		evidence, resembles(queueing.LocalQueues, similar(at.name, namesOf(list[queueing.LocalQueue](t, s.cluster, queueing.LocalQueues, at.namespace)))))
}

// integration finds a spoke whose Kueue would leave a kind's jobs suspended.
func (t *trace) integration(c *snapshot.Cluster, kind *snapshot.Kind) {
	once(t, memoKey{"integration", c, kind.Group, kind.Name}, func(t *trace) bool {
		own, hub := t.installation(c), t.installation(t.hub).Config
		if own.Config == nil || hub == nil || !slices.Contains(hub.Dispatched(), kind) || slices.Contains(own.Config.Queued(), kind) {
			return true
		}
		t.found(spokeIntegrationMissing, place{c, queueing.ConfigMaps, own.Namespace, upstream.ConfigMapName},
			fmt.Sprintf("The hub dispatches %s, and this Kueue does not queue them. Add the kind to its integrations.", kind.Plural()), t.editKueueConfig(c),
			fmt.Sprintf("its frameworks are %v", slices.Concat(own.Config.Integrations.Frameworks, own.Config.Integrations.ExternalFrameworks)))
		return false
	})
}

// refused judges an object that MultiKueue should have created on a spoke long ago.
func (t *trace) refused(at place, w *queueing.Workload, summary string) {
	if t.objectQuota(at.cluster, at.namespace, at.kind, true); len(t.causes) == 0 {
		t.found(unexplained, at, summary+" A webhook or a policy may refuse it, and only the log of the hub's Kueue says so.", t.kueueLog(t.hub, w.Name),
			"it does not exist", says("the hub's Workload", ptr.Deref(w.Condition(queueing.QuotaReserved), metav1.Condition{})))
	}
}
