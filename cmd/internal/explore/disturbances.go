package explore

import (
	"context"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/link"
)

const hubName = "hub"

var spokeNames = []string{"spoke-1", "spoke-2"}

// A disturbance is something that happens to real fleets. None is made for a particular bug.
type disturbance struct {
	name, words string
	// restarts is the cluster whose Kueue it restarts, which every trial on the fleet would feel.
	restarts string
	// applies reports whether it can be done in a trial's present state.
	applies func(*trial) bool
	do      func(context.Context, *trial)
}

var disturbances []disturbance

func init() {
	always := func(*trial) bool { return true }
	wanted := func(t *trial) bool { return t.wanted() && t.Hub.Workload().Exists() }
	add := func(name, words string, applies func(*trial) bool, do func(context.Context, *trial)) {
		disturbances = append(disturbances, disturbance{name: name, words: words, applies: applies, do: do})
	}
	for _, names := range [][]string{spokeNames[:1], spokeNames[1:], spokeNames} {
		up := func(t *trial) bool {
			return !slices.ContainsFunc(t.sites(names...), func(s *lane.Site) bool { return s.Link.IsCut() })
		}
		id, which := strings.Join(names, "-"), strings.Join(names, " and ")
		add("short-cut-"+id, "cut the hub off from "+which+" for a few seconds", up, func(ctx context.Context, t *trial) { t.cut(ctx, false, names) })
		add("long-cut-"+id, "cut the hub off from "+which+" for longer than workerLostTimeout", up, func(ctx context.Context, t *trial) { t.cut(ctx, true, names) })
	}
	for _, name := range append([]string{hubName}, spokeNames...) {
		add("restart-kueue-"+name, "restart Kueue on "+name, func(t *trial) bool { return !t.restarted }, func(ctx context.Context, t *trial) {
			t.restarted = true
			t.Do("restart Kueue on "+name, func() error { return t.restartKueue(ctx) })
			t.AwaitConnected(ctx, t.SpokesWhere(func(s *lane.Site) bool { return !s.Link.IsCut() })...)
		})
		disturbances[len(disturbances)-1].restarts = name
		add("preempt-"+name, "queue work of a higher priority on "+name, func(t *trial) bool {
			site := t.sites(name)[0]
			return site.Workload().HasQuota() && !site.Preemptor().Exists()
		}, func(ctx context.Context, t *trial) {
			site := t.sites(name)[0]
			t.excuseStops(t.Spokes...)
			site.AddPreemptor()
			t.hold(site, t.Preempt(ctx, site))
		})
	}
	for _, name := range spokeNames {
		for _, write := range []link.Request{{Verb: "create", Resource: "workloads"}, {Verb: "create", Resource: "jobs"}, {Verb: "delete", Resource: "workloads"}} {
			words := "have " + name + " refuse to " + write.Verb + " " + write.Resource
			add("refuse-"+write.Verb+"-"+write.Resource+"-"+name, words, always, func(_ context.Context, t *trial) { t.refuse(t.sites(name)[0], write, words) })
		}
		add("namesake-"+name, "create an unrelated Job of the same name on "+name, func(t *trial) bool { return !t.sites(name)[0].Job().Exists() },
			func(ctx context.Context, t *trial) { t.addNamesake(ctx, t.sites(name)[0]) })
	}
	add("fail-pod", "have the Job's pod fail", (*trial).Started, func(ctx context.Context, t *trial) {
		host := t.Host()
		failed := host.Job().Status.Failed
		t.EndPods(ctx, host, 1)
		t.Until(ctx, quiet, func() bool { return t.Hub.Job().Status.Failed > failed })
	})
	add("edit-copy", "raise the parallelism of the spoke's Job", (*trial).Started, func(ctx context.Context, t *trial) {
		t.excuseStops(t.Spokes...)
		lane.Edit(ctx, t.Host(), "raise the parallelism of the spoke's Job", t.Host().Job().Job, func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(2)) })
	})
	add("delete-copy", "delete the spoke's Job", (*trial).Started, func(ctx context.Context, t *trial) {
		t.excuseStops(t.Spokes...)
		t.Do("delete the spoke's Job", func() error {
			return client.IgnoreNotFound(t.Host().Client.Delete(ctx, t.Host().Job().Job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		})
	})
	for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
		flag := strings.ToLower(string(cascade))
		add("delete-"+flag, "delete the hub's Job with --cascade="+flag, wanted, func(ctx context.Context, t *trial) { t.delete(ctx, cascade) })
	}
	add("expire", "give the Job a ttlSecondsAfterFinished of 0", func(t *trial) bool {
		return !locked(t, func() bool { return t.submitted }) && !t.Hub.Job().Exists() && t.Job.Spec.TTLSecondsAfterFinished == nil
	},
		func(_ context.Context, t *trial) { t.Job.Spec.TTLSecondsAfterFinished = new(int32(0)) })
	add("recreate", "delete the hub's Job, and create it again", wanted, func(ctx context.Context, t *trial) {
		t.delete(ctx, metav1.DeletePropagationBackground)
		t.submit(ctx)
	})
	add("suspend", "deactivate the hub's Workload for a while", func(t *trial) bool { return wanted(t) && !t.isHeld(t.Hub) }, func(ctx context.Context, t *trial) {
		t.excuseStops(t.Spokes...)
		t.SetActive(ctx, false)
		t.hold(t.Hub, func(ctx context.Context) {
			if t.Hub.Workload().Exists() {
				t.SetActive(ctx, true)
			}
		})
	})
	add(restartFix, "stop the dispatch guard, and start it again", func(t *trial) bool { return t.restartGuard != nil }, func(_ context.Context, t *trial) {
		t.Do("restart the dispatch guard", func() error { t.restartGuard(); return nil })
	})
}

const restartFix = "restart-guard"

// disturbanceNamed returns one with no name if there is none.
func disturbanceNamed(name string) disturbance {
	if i := slices.IndexFunc(disturbances, func(d disturbance) bool { return d.name == name }); i >= 0 {
		return disturbances[i]
	}
	return disturbance{}
}

func (t *trial) sites(names ...string) []*lane.Site {
	return slices.DeleteFunc(t.Sites(), func(s *lane.Site) bool { return !slices.Contains(names, s.Name) })
}

func (t *trial) cut(ctx context.Context, long bool, names []string) {
	spokes := t.sites(names...)
	if long {
		t.excuseStops(spokes...)
	}
	t.Cut(ctx, spokes...)
	// On a real hub, something or other makes MultiKueue look at a Workload during any cut.
	if t.Hub.Workload().Exists() {
		t.Touch(ctx)
	}
	t.with(func() {
		for _, spoke := range spokes {
			t.faults = append(t.faults, fault{site: spoke, cut: true, short: !long, lift: func(ctx context.Context) { t.Restore(ctx, spoke) }})
		}
	})
}

func (t *trial) refuse(spoke *lane.Site, write link.Request, words string) {
	t.Do(words, func() error {
		lift := spoke.Refuse(func(r link.Request) bool { return r.Verb == write.Verb && r.Resource == write.Resource })
		t.hold(spoke, func(context.Context) { t.Do("end the refusal on "+spoke.Name, func() error { lift(); return nil }) })
		return nil
	})
}

func (t *trial) addNamesake(ctx context.Context, spoke *lane.Site) {
	job := t.NewNamesake()
	t.Do("create an unrelated Job of the same name on "+spoke.Name, func() error { return spoke.Client.Create(ctx, job) })
	seen := t.Seen(func() bool { return spoke.Job().UID == job.UID })
	allow := t.When(func() bool { return seen() && spoke.Job().UID != job.UID }, func() {
		t.violate(Violation{othersWorkIsKept, "a spoke's own Job was deleted"})
	})
	t.hold(spoke, func(ctx context.Context) {
		allow()
		t.Do("delete that Job from "+spoke.Name, func() error {
			return client.IgnoreNotFound(spoke.Client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		})
	})
}

func (t *trial) delete(ctx context.Context, cascade metav1.DeletionPropagation) {
	t.with(func() { t.deleted = true })
	t.Delete(ctx, cascade)
}
