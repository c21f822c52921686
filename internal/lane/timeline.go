package lane

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// maxEvents bounds the timeline of a test in which controllers write in a loop.
const maxEvents = 300

// Event is one line of a timeline.
type Event struct {
	// Seconds count from the moment at which the lane was ready.
	Seconds float64 `json:"seconds"`
	// Cluster is where something changed. It is empty for what the test itself did.
	Cluster string `json:"cluster,omitempty"`
	Text    string `json:"text"`
}

// Timeline returns what has happened so far, up to the end of the test.
func (l *Lane) Timeline() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.timeline)
}

func (l *Lane) restartTimeline() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timeline, l.began = nil, time.Now()
}

func (l *Lane) record(cluster, text string) {
	if len(l.timeline) == maxEvents {
		cluster, text = "", "later events are left out"
	}
	if len(l.timeline) <= maxEvents && l.err == nil && l.broken == "" {
		l.timeline = append(l.timeline, Event{math.Round(time.Since(l.began).Seconds()*10) / 10, cluster, text})
	}
}

// State describes the Workloads, jobs and pods of each cluster.
func (l *Lane) State() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var sites []string
	for _, site := range l.Sites() {
		var objects []string
		for object := range maps.Values(site.objects) {
			if object.GetNamespace() != "" {
				objects = append(objects, l.describe(object))
			}
		}
		slices.Sort(objects)
		sites = append(sites, site.Name+": "+cmp.Or(strings.Join(objects, "; "), "nothing"))
	}
	return strings.Join(sites, ". ")
}

func title(object client.Object) string {
	kind := reflect.TypeOf(object).Elem().Name()
	if object.GetNamespace() == "" {
		// The rest of the name is the lane's, and differs from run to run.
		if _, isConnection := object.(*kueue.MultiKueueCluster); !isConnection {
			return kind
		}
		return kind + " " + object.GetName()[strings.LastIndex(object.GetName(), "-")+1:]
	}
	return kind + " " + object.GetName()
}

// describe holds all of an object that a reader of the timeline needs. A change in anything else is no event.
func (l *Lane) describe(object client.Object) string {
	var facts []string
	say := func(holds bool, format string, args ...any) {
		if holds {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	active := func(conditions []metav1.Condition) {
		if c := meta.FindStatusCondition(conditions, kueue.MultiKueueClusterActive); c != nil {
			say(true, "Active=%s (%s)", c.Status, c.Reason)
		}
	}
	switch o := object.(type) {
	case *kueue.Workload:
		w := Workload{o}
		for _, c := range []string{kueue.WorkloadQuotaReserved, kueue.WorkloadAdmitted} {
			say(w.Is(c), "%s", c)
		}
		for _, c := range []string{kueue.WorkloadEvicted, kueue.WorkloadFinished} {
			say(w.Is(c), "%s (%s)", c, w.Reason(c))
		}
		say(len(facts) == 0, "pending")
		say(!ptr.Deref(o.Spec.Active, true), "inactive")
		say(len(o.Status.NominatedClusterNames) > 0, "nominates %s", l.spokeNames(o.Status.NominatedClusterNames...))
		say(w.Spoke() != "", "given to %s", l.spokeNames(w.Spoke()))
		for _, check := range o.Status.AdmissionChecks {
			say(true, "check %s %s", cmp.Or(strings.TrimPrefix(strings.TrimPrefix(string(check.Name), l.Env.Name), "-"), "multikueue"), check.State)
		}
	case *batchv1.Job:
		job := Job{o}
		say(job.Suspended(), "suspended")
		say(job.Has(batchv1.JobComplete), "Complete")
		say(job.Has(batchv1.JobFailed), "Failed")
		say(true, "active=%d ready=%d succeeded=%d failed=%d", o.Status.Active, ptr.Deref(o.Status.Ready, 0), o.Status.Succeeded, o.Status.Failed)
	case *corev1.Pod:
		say(true, "%s", o.Status.Phase)
	case *tektonv1.PipelineRun:
		say(o.IsPending(), "held")
		say(true, "%s", cmp.Or(o.Status.GetCondition(apis.ConditionSucceeded).GetReason(), "new"))
	case *kueue.MultiKueueCluster:
		active(o.Status.Conditions)
	case *kueue.AdmissionCheck:
		active(o.Status.Conditions)
	}
	say(object.GetDeletionTimestamp() != nil, "terminating")
	return title(object) + " is " + cmp.Or(strings.Join(facts, ", "), "new")
}

// spokeNames turns the hub's names for spokes into the clusters' own.
func (l *Lane) spokeNames(names ...string) string {
	names = slices.Clone(names)
	for _, spoke := range l.Spokes {
		if i := slices.Index(names, spoke.NameOnHub()); i >= 0 {
			names[i] = spoke.Name
		}
	}
	return strings.Join(names, " and ")
}
