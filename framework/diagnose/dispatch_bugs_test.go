package diagnose_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

const (
	theJob      = "Job train"
	theWorkload = "Workload job-train"
)

// twoSpokes is a fleet as dumps. A spoke that is nil is not given.
type twoSpokes struct{ hub, a, b cluster }

func (f *twoSpokes) options(age time.Duration, bugs ...string) diagnose.Options {
	opts := diagnose.Options{Hubs: from("hub", f.hub.dump()), Bugs: bugs, AsOf: after(age)}
	if f.a != nil {
		opts.Spokes = from("a", f.a.dump())
	}
	if f.b != nil {
		opts.Spokes = append(opts.Spokes, from("b", f.b.dump())...)
	}
	return opts
}

func moment(age time.Duration) string { return after(age).Format(time.RFC3339) }

// since moves the time of a condition that the object has.
func since(kind string, age time.Duration) edit {
	return func(o object) {
		for _, c := range o["status"].(object)["conditions"].([]any) {
			if c.(object)["type"] == kind {
				c.(object)["lastTransitionTime"] = moment(age)
			}
		}
	}
}

func sentAs(workload string) edit {
	return set("metadata.labels", object{"kueue.x-k8s.io/multikueue-origin": "multikueue", "kueue.x-k8s.io/prebuilt-workload-name": workload})
}

func workloadCopy(edits ...edit) object {
	return jobsWorkload(append(edits, set("metadata.ownerReferences", nil), set("metadata.labels", object{"kueue.x-k8s.io/multikueue-origin": "multikueue"}))...)
}

var (
	hasPod         = func(o object) { set("spec.suspend", false)(o); set("status", object{"active": 1, "ready": 1})(o) }
	unreachable    = condition("Active", "False", "ClientConnectionFailed", "dial tcp: i/o timeout")
	evictedByCheck = set("status.schedulingStats.evictions", []any{object{"reason": "AdmissionCheck", "count": 1}})
	evictedNow     = condition("Evicted", "True", "AdmissionCheck", "Reserving remote lost")
)

func runCopy(spoke cluster) {
	spoke.add(workloadCopy(reserved, admitted), queuedJob(hasPod, set("spec.managedBy", nil), sentAs("job-train")))
}

// offeredToTwo has a Job with the hub's quota, of which neither spoke has a copy yet.
func offeredToTwo() *twoSpokes {
	f := &twoSpokes{cluster{}, cluster{}, cluster{}}
	f.hub.add(append(hubSetup(), queuedJob(), kueueConfig("multiKueue: {workerLostTimeout: 10m}"),
		jobsWorkload(reserved, set("status.nominatedClusterNames", []any{"a", "b"}), set("status.admissionChecks", []any{object{"name": "multikueue", "state": "Pending"}})),
		kueueObject("MultiKueueConfig", "spokes", set("spec.clusters", []any{"a", "b"})),
		kueueObject("MultiKueueCluster", "a", active), kueueObject("MultiKueueCluster", "b", active))...)
	delete(f.hub, "MultiKueueCluster east")
	f.a.add(queues()...)
	f.b.add(queues()...)
	return f
}

func (f *twoSpokes) giveTo(name string) {
	f.hub.edit(theJob, hasPod)
	f.hub.edit(theWorkload, admitted, set("status.clusterName", name), set("status.nominatedClusterNames", nil))
}

func (f *twoSpokes) finish(start, end time.Duration) {
	f.hub.edit(theJob, set("status", object{"succeeded": 1, "startTime": moment(start), "completionTime": moment(end)}), condition("Complete", "True", "", ""))
	f.hub.edit(theWorkload, condition("Finished", "True", "Succeeded", "done"), since("Finished", 3*time.Second))
}

func hubAlone(f *twoSpokes) { f.a, f.b = nil, nil }

func asItIs(*twoSpokes) {}

// A variant changes the state that a bug leaves behind.
type variant struct {
	change func(*twoSpokes)
	// finding is the severity and the confidence, and why is the verdict. Both are empty if the bug must not be named.
	finding, why string
	// says is in the finding, and unchecked is in a gap.
	says, unchecked string
}

var dispatchBugs = map[string]struct {
	state    func(*twoSpokes)
	variants map[string]variant
}{
	"returning-spoke-restarts-job": {func(f *twoSpokes) { f.giveTo("b"); f.hub.edit(theWorkload, evictedByCheck); runCopy(f.a) }, map[string]variant{
		"struck": {asItIs, "error high", "running BUG", "kubectl describe jobs.batch/train", ""},
		"about to strike": {
			func(f *twoSpokes) { runCopy(f.b); f.hub.edit("MultiKueueCluster a", unreachable) }, "warning high", "running BUG", "delete jobs.batch/train", "",
		},
		"the host unseen":   {func(f *twoSpokes) { f.b = nil }, "warning medium", "running BUG", "kubectl describe", "b: no source"},
		"a copy that waits": {change: func(f *twoSpokes) { runCopy(f.b); f.a.add(workloadCopy(short)) }},
		"a newer copy":      {change: func(f *twoSpokes) { runCopy(f.b); f.a.edit(theWorkload, since("Admitted", time.Minute)) }},
		"unseen":            {change: hubAlone, unchecked: "a: this spoke was not given"},
	}},
	"recreated-job-never-runs": {func(f *twoSpokes) {
		f.giveTo("a")
		runCopy(f.a)
		f.a.edit(theJob, sentAs("job-train-earlier"))
	}, map[string]variant{
		"the earlier copy": {asItIs, "error high", "stuck BUG", "job-train-earlier", ""},
		"a fresh result":   {func(f *twoSpokes) { f.finish(-time.Second, 0) }, "warning low", "finished BUG", "clock", ""},
		"an old result":    {func(f *twoSpokes) { f.finish(-time.Hour, -time.Hour) }, "error medium", "finished BUG", "generateName", ""},
		"too long a run":   {func(f *twoSpokes) { f.finish(-time.Minute, time.Second) }, "error high", "finished BUG", "took 1m1s", ""},
		"a very quick run": {change: func(f *twoSpokes) { f.finish(0, 0) }},
		"a slow clock":     {change: func(f *twoSpokes) { f.finish(-time.Second, time.Second) }},
		"a replaced Workload": {change: func(f *twoSpokes) {
			f.finish(0, time.Minute)
			f.hub.edit(theWorkload, condition("Finished", "True", "WorkloadSliceReplaced", ""))
		}},
		"its own copy":       {change: func(f *twoSpokes) { runCopy(f.a) }},
		"somebody's own Job": {change: func(f *twoSpokes) { f.a.edit(theJob, set("metadata.labels", nil)) }},
		"a resized Job": {change: func(f *twoSpokes) {
			f.hub.edit(theJob, set("metadata.annotations", object{"kueue.x-k8s.io/elastic-job": "true"}))
		}},
		"unseen": {change: hubAlone, unchecked: "a: this spoke was not given"},
	}},
	"moved-job-wedges": {func(f *twoSpokes) { f.giveTo("b"); runCopy(f.b); f.hub.edit(theJob, set("status.failed", 1)) }, map[string]variant{
		"running": {asItIs, "error high", "stuck BUG", `{"status":{"failed":1}}`, ""},
		"complete": {func(f *twoSpokes) {
			f.b.edit(theJob, condition("Complete", "True", "", ""))
			f.b.edit(theWorkload, condition("Finished", "True", "Succeeded", "done"))
		}, "error high", "stuck BUG", "--subresource=status", ""},
		"equal counts": {change: func(f *twoSpokes) { f.b.edit(theJob, set("status.failed", 1)) }},
		"unseen":       {change: hubAlone, unchecked: "b: this spoke was not given"},
	}},
	"refusing-spoke-holds-job": {func(f *twoSpokes) { f.a.add(workloadCopy(reserved, admitted)) }, map[string]variant{
		"a ResourceQuota": {func(f *twoSpokes) {
			f.a.add(bare("v1", "ResourceQuota", "ml", "jobs", set("spec.hard", object{"count/jobs.batch": "0"})))
		}, "error high", "stuck BUG resourcequota-exceeded", `"stopPolicy":"Hold"`, ""},
		"an unknown refusal": {asItIs, "error high", "stuck BUG unexplained", "", ""},
		"the Job is there":   {change: func(f *twoSpokes) { runCopy(f.a) }},
		"a rival copy":       {change: func(f *twoSpokes) { f.b.add(workloadCopy(short)) }},
		"no other spoke":     {change: func(f *twoSpokes) { f.hub.edit("MultiKueueCluster b", unreachable) }},
		"a backlog":          {change: func(f *twoSpokes) { f.hub.edit("ClusterQueue main", set("status.reservingWorkloads", 9000)) }, unchecked: "too soon"},
		"unseen":             {change: hubAlone, unchecked: "a: this spoke was not given"},
	}},
	"returned-spoke-unused": {func(f *twoSpokes) {
		f.hub.edit(theWorkload, set("status.nominatedClusterNames", []any{"b"}))
		f.b.add(workloadCopy(short))
	}, map[string]variant{
		"struck":           {asItIs, "warning high", "waiting BUG", "kubectl annotate workloads", ""},
		"the hub alone":    {hubAlone, "warning high", "waiting BUG", "", ""},
		"no configuration": {func(f *twoSpokes) { delete(f.hub, "ConfigMap kueue-manager-config") }, "warning medium", "waiting BUG", "was not seen", ""},
		"all were lost": {func(f *twoSpokes) {
			f.hub.edit(theWorkload, set("status.nominatedClusterNames", nil))
			delete(f.b, theWorkload)
		}, "error high", "stuck BUG", "kubectl annotate workloads", ""},
		"still lost":         {change: func(f *twoSpokes) { f.hub.edit("MultiKueueCluster a", unreachable) }},
		"never lost":         {change: func(f *twoSpokes) { f.hub.edit("MultiKueueCluster a", since("Active", -time.Hour)) }},
		"another dispatcher": {change: func(f *twoSpokes) { f.hub.add(kueueConfig("multiKueue: {dispatcherName: example.com/placer}")) }},
	}},
	"ttl-job-reruns": {func(f *twoSpokes) {
		f.giveTo("a")
		runCopy(f.a)
		f.hub.edit(theJob, set("spec.ttlSecondsAfterFinished", 0))
		f.hub.edit(theWorkload, evictedByCheck)
	}, map[string]variant{
		"suspected":     {asItIs, "warning low", "running BUG", `"ttlSecondsAfterFinished":null`, ""},
		"the hub alone": {hubAlone, "warning low", "running BUG", "SPOKE_CONTEXT", ""},
		"a long TTL":    {change: func(f *twoSpokes) { f.hub.edit(theJob, set("spec.ttlSecondsAfterFinished", 800)) }},
		"no eviction":   {change: func(f *twoSpokes) { f.hub.edit(theWorkload, set("status.schedulingStats", nil)) }},
	}},
	"evicted-job-keeps-quota": {func(f *twoSpokes) {
		f.hub.edit(theJob, set("status.active", 1))
		f.hub.edit(theWorkload, admitted, evictedNow)
		f.hub.edit("MultiKueueCluster a", unreachable)
		runCopy(f.a)
		f.b.add(workloadCopy(short))
	}, map[string]variant{
		"struck":                   {asItIs, "error high", "stuck BUG spoke-unreachable", `{"status":{"active":0,"ready":0}}`, ""},
		"the hub alone":            {hubAlone, "error medium", "stuck BUG spoke-unreachable", "may run twice", "b: this spoke was not given"},
		"no spoke is lost":         {change: func(f *twoSpokes) { f.hub.edit("MultiKueueCluster a", active) }},
		"no spoke is lost or seen": {change: func(f *twoSpokes) { f.hub.edit("MultiKueueCluster a", active); hubAlone(f) }, unchecked: "a: this spoke was not given"},
		"the copy was deleted": {func(f *twoSpokes) {
			f.hub.edit("MultiKueueCluster a", active)
			delete(f.a, theJob)
			delete(f.a, theWorkload)
		}, "error high", "stuck BUG", "no spoke has a copy", ""},
		"another spoke has it": {change: func(f *twoSpokes) { runCopy(f.b) }},
		"no active pod":        {change: func(f *twoSpokes) { f.hub.edit(theJob, set("status.active", 0)) }},
	}},
	"orphan-delete-leaves-job": {func(f *twoSpokes) {
		delete(f.hub, theJob)
		f.hub.edit(theWorkload, admitted, evictedNow, set("spec.active", false), set("metadata.ownerReferences", nil), set("metadata.labels", object{"kueue.x-k8s.io/job-uid": "1"}),
			set("status.admissionChecks", []any{object{"name": "multikueue", "state": "Rejected", "message": "No multikueue adapter found"}}))
		runCopy(f.a)
	}, map[string]variant{
		"struck":              {asItIs, "error high", "stuck BUG", "kubectl delete workloads", ""},
		"the hub alone":       {hubAlone, "error medium", "stuck BUG", "", "a: this spoke was not given"},
		"before its dispatch": {func(f *twoSpokes) { delete(f.a, theJob); delete(f.a, theWorkload) }, "error high", "stuck BUG", "holds the hub's quota", ""},
		"after the fix": {change: func(f *twoSpokes) {
			f.hub.edit(theWorkload, condition("Finished", "True", "OwnerNotFound", ""))
			f.a.edit(theWorkload, set("spec.active", false))
		}},
		"made by hand": {change: func(f *twoSpokes) { f.hub.edit(theWorkload, set("metadata.labels", nil)) }},
	}},
}

func TestWhyAndDiagnoseNameTheBugsInDispatch(t *testing.T) {
	for id, bug := range dispatchBugs {
		for name, v := range bug.variants {
			t.Run(id+"/"+name, func(t *testing.T) {
				f := offeredToTwo()
				bug.state(f)
				v.change(f)
				result := run(t, f.options(time.Hour, id))
				var got []string
				for _, finding := range result.Findings {
					if got = append(got, fmt.Sprint(finding.Severity, " ", finding.Confidence)); len(finding.Evidence) == 0 || !strings.HasPrefix(finding.Remedy, "kubectl ") {
						t.Errorf("incomplete finding %+v", finding)
					}
				}
				gap := slices.ContainsFunc(result.Unchecked, func(u report.Unchecked) bool { return strings.Contains(u.Reason, v.unchecked) })
				if strings.Join(got, "; ") != v.finding || gap != (v.unchecked != "") || !strings.Contains(result.Text(), v.says) {
					t.Fatalf("want %q, the words %q and unchecked %q, got:\n%s", v.finding, v.says, v.unchecked, result.Text())
				}

				why := must(diagnose.Why(t.Context(), report.Object{Kind: "workload", Namespace: "ml", Name: "job-train"}, f.options(time.Hour)))
				want := strings.ReplaceAll(v.why, "BUG", id)
				if want != "" && verdict(why) != want || want == "" && strings.Contains(verdict(why), id) || v.unchecked != "" && len(why.Unseen) == 0 {
					t.Fatalf("want %q, got:\n%s", want, why.Text())
				}
				for _, finding := range run(t, f.options(time.Hour)).Findings {
					if want != "" && len(finding.Affected) > 0 && !strings.Contains(want, finding.Cause) {
						t.Errorf("diagnose adds what why leaves out:\n%s", finding.Text())
					}
				}
			})
		}
	}
}

func TestTheBugsInDispatchWaitForTheGracePeriod(t *testing.T) {
	for id, bug := range dispatchBugs {
		// A second run is no state that a controller could still mend.
		if id == "ttl-job-reruns" {
			continue
		}
		f := offeredToTwo()
		bug.state(f)
		expect(t, run(t, f.options(time.Minute, id)), "", "too soon")
	}
}

func TestTheBugsInDispatchAreNotCheckedWithoutTheirObjects(t *testing.T) {
	noKueue := list(instance(provisioned))
	all := run(t, diagnose.Options{Hubs: from("hub", noKueue)})
	for id, bug := range dispatchBugs {
		if strings.Contains(all.Text(), id) {
			t.Errorf("a dump with no Kueue mentions %s:\n%s", id, all.Text())
		}
		expect(t, run(t, diagnose.Options{Hubs: from("hub", noKueue), Bugs: []string{id}}), "", "holds no Workloads")

		f := offeredToTwo()
		bug.state(f)
		expect(t, run(t, diagnose.Options{Hubs: from("hub", list(f.hub[theWorkload])), Bugs: []string{id}}), "", "the dump holds no")
	}
}

func TestBugsAreCheckedInTheOrderOfTheCatalogue(t *testing.T) {
	var want []string
	for _, bug := range catalog.All() {
		want = append(want, bug.ID)
	}
	if got := run(t, diagnose.Options{Hubs: serve(t, "hub", nil)}).Checked; !slices.Equal(got, append(want, report.StuckWorkloads)) {
		t.Errorf("got %v", got)
	}
}

func TestSpokesInAnUnknownOrderShowNoRestart(t *testing.T) {
	f := offeredToTwo()
	f.giveTo("b")
	f.hub.edit(theWorkload, evictedByCheck)
	runCopy(f.b)
	opts := f.options(time.Hour, "returning-spoke-restarts-job")
	opts.Spokes = append(from("one", f.b.dump()), from("two", f.a.dump())...)
	expect(t, run(t, opts), "", "--spoke a=SRC")
}

func TestARefusedRunIsLeftToTheBugOfItsName(t *testing.T) {
	for workload, want := range map[string]int{"pipelinerun-train": 1, strings.Repeat("n", 64): 0} {
		f := offeredToTwo()
		delete(f.hub, theJob)
		f.hub.edit(theWorkload, named(workload), set("metadata.ownerReferences", []any{object{"apiVersion": "tekton.dev/v1", "kind": "PipelineRun", "name": "train"}}))
		f.a.add(workloadCopy(reserved, admitted, named(workload)))
		if got := run(t, f.options(time.Hour, "refusing-spoke-holds-job")); len(got.Findings) != want {
			t.Errorf("%s: want %d findings, got:\n%s", workload, want, got.Text())
		}
	}
}

func TestAJobThatNeverRanIsSubmittedUnderANewName(t *testing.T) {
	if _, err := exec.LookPath("jq"); err != nil {
		t.Skip("remedies need jq")
	}
	f := offeredToTwo()
	f.finish(-time.Hour, -time.Minute)
	f.hub.edit(theJob, set("spec.selector", object{}), set("spec.template.metadata.labels", object{"job-name": "train", "app": "ml"}))
	remedy := run(t, f.options(time.Hour, "recreated-job-never-runs")).Findings[0].Remedy
	got := shell(t, `kubectl() { if [ "$1" = get ]; then printf %s `+shellescape.Quote(asJSON(f.hub[theJob]))+`; else jq 'del(.. | nulls)'; fi; }; `+remedy)
	want := queuedJob(set("metadata.name", nil), set("metadata.creationTimestamp", nil), set("metadata.generateName", "train-"), set("spec.template.metadata.labels", object{"app": "ml"}))
	if asJSON(build(got, nil)) != asJSON(want) {
		t.Errorf("the hub gets %s", got)
	}
}
