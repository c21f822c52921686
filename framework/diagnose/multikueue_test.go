package diagnose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spokeproof/spokeproof/framework/diagnose"
)

var (
	stalls  = []string{"long-run-name", "spoke-not-prepared", "run-name-collision"}
	started = set("status.startTime", longAgo)
	running = condition("Succeeded", "Unknown", "Running", "")
	// sent marks a spoke's run as the one that MultiKueue made for workloadOf("run").
	sent     = set("metadata.labels", object{"kueue.x-k8s.io/prebuilt-workload-name": "pipelinerun-run-12345"})
	reserved = condition("QuotaReserved", "True", "QuotaReserved", "")
	admitted = condition("Admitted", "True", "Admitted", "")
)

func workloadOf(run string, edits ...edit) object {
	return bare("kueue.x-k8s.io/v1beta2", "Workload", "ci", "pipelinerun-"+run+"-12345", append([]edit{
		set("spec.queueName", "pipelines"),
		set("metadata.ownerReferences", []any{object{"apiVersion": "tekton.dev/v1", "kind": "PipelineRun", "name": run, "uid": "1", "controller": true}}),
	}, edits...)...)
}

// spokeWith is a spoke's dump with a complete List of each kind that the rules read.
func spokeWith(objects ...object) (dump string) {
	for _, like := range []object{pipelineRun(), workloadOf("run"), bare("v1", "Namespace", "", ""), localQueue()} {
		all := none(like)
		all["items"] = slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o["kind"] != like["kind"] })
		dump += "---\n" + document(all)
	}
	return dump
}

func localQueue() object { return bare("kueue.x-k8s.io/v1beta2", "LocalQueue", "ci", "pipelines") }

func TestTheStallsAreToldApart(t *testing.T) {
	var (
		namespace = bare("v1", "Namespace", "", "ci")
		prepared  = spokeWith(namespace, localQueue())
		offered   = list(pipelineRun(), workloadOf("run", reserved))
		longest   = strings.Repeat("n", 45)
		long      = longest + "n"
		namesake  = pipelineRun(set("spec.managedBy", nil), started)
	)
	for name, c := range map[string]struct {
		hub                      string
		spokes                   []string
		bug, findings, unchecked string
	}{
		"only short of the spokes' quota": {hub: offered, spokes: []string{prepared, prepared}},
		"only short of the hub's quota":   {hub: list(pipelineRun(), workloadOf("run")), spokes: []string{spokeWith()}},
		"on its way to a spoke":           {hub: list(pipelineRun(), workloadOf("run", reserved, set("status.clusterName", "east"))), spokes: []string{spokeWith()}},
		"not MultiKueue's":                {hub: list(pipelineRun(named(long), set("spec.managedBy", nil)), workloadOf(long, reserved))},
		"no spoke given":                  {hub: offered, unchecked: "no spoke was given"},
		"a spoke's dump without queues":   {hub: offered, spokes: []string{list(namespace)}, unchecked: "LocalQueues"},

		"45 characters": {hub: list(pipelineRun(named(longest)), workloadOf(longest, reserved)), spokes: []string{prepared}},
		"46 characters": {list(pipelineRun(named(long)), workloadOf(long, reserved)), []string{prepared}, stalls[0], "error high " + long, ""},
		"46 characters, short of the hub's quota": {list(pipelineRun(named(long)), workloadOf(long)), nil, stalls[0], "warning medium " + long, ""},
		"46 characters, and no Workloads":         {list(pipelineRun(named(long))), nil, stalls[0], "error medium " + long, "Workloads"},
		"46 characters, with ShortWorkloadNames": {
			hub: list(pipelineRun(named(long)), workloadOf(long, reserved, named("pipelinerun-nnn-12345"))), spokes: []string{prepared},
		},

		"no namespace":          {offered, []string{spokeWith(), spokeWith()}, stalls[1], "error high run", ""},
		"no LocalQueue":         {offered, []string{spokeWith(namespace)}, stalls[1], "error high run", ""},
		"one spoke is prepared": {hub: offered, spokes: []string{spokeWith(), prepared}},
		"a nominated spoke unseen": {
			list(pipelineRun(), workloadOf("run", reserved, set("status.nominatedClusterNames", []any{"a", "b"}))), []string{spokeWith()}, stalls[1], "error medium run", "",
		},

		"a namesake":                     {offered, []string{prepared, spokeWith(namespace, localQueue(), namesake)}, stalls[2], "warning medium run", ""},
		"a namesake where it's admitted": {offered, []string{spokeWith(namespace, localQueue(), namesake, workloadOf("run", admitted))}, stalls[2], "error high run", ""},
		"its own copy":                   {hub: offered, spokes: []string{spokeWith(namespace, localQueue(), pipelineRun(sent), workloadOf("run", admitted))}},
	} {
		t.Run(name, func(t *testing.T) {
			opts := diagnose.Options{Hubs: from("hub", c.hub), Bugs: stalls}
			for i, dump := range c.spokes {
				opts.Spokes = append(opts.Spokes, from(fmt.Sprint("spoke-", i+1), dump)...)
			}
			result := run(t, opts)
			if expect(t, result, c.findings, c.unchecked); c.bug != "" && result.Findings[0].Bug != c.bug {
				t.Errorf("want %s, got:\n%s", c.bug, result.Text())
			}
		})
	}
}

func TestMultiKueueGetsTheGracePeriodToFindASpoke(t *testing.T) {
	for since, want := range map[time.Duration]string{time.Minute: "", 3 * time.Minute: "error high run"} {
		expect(t, run(t, diagnose.Options{
			Hubs: from("hub", list(pipelineRun(), workloadOf("run", reserved))), Spokes: from("east", spokeWith()),
			Bugs: stalls, AsOf: must(time.Parse(time.RFC3339, longAgo)).Add(since),
		}), want, "")
	}
}

func TestACancelThatDidNotArrive(t *testing.T) {
	cancelled, stopped := set("spec.status", "Cancelled"), set("spec.status", "StoppedRunFinally")
	foreign := set("metadata.labels", object{"kueue.x-k8s.io/prebuilt-workload-name": "pipelinerun-run-abcde"})
	for name, c := range map[string]struct {
		hub, spoke object
		findings   string
	}{
		"running, and not cancelled on the spoke": {pipelineRun(cancelled, started, running), pipelineRun(sent, started, running), "error high run"},
		"running, and the spoke unseen":           {pipelineRun(cancelled, started, running), nil, "error medium run"},
		"stopping, and the spoke unseen":          {pipelineRun(stopped, started, running), nil, "error low run"},
		"running, beside a spoke's own run":       {pipelineRun(cancelled, started, running), pipelineRun(cancelled, started), "error medium run"},
		"running, beside another hub's run":       {pipelineRun(cancelled, started, running), pipelineRun(started, running, foreign), "error medium run"},
		"succeeded":                               {pipelineRun(cancelled, started, condition("Succeeded", "True", "Succeeded", "")), nil, "warning medium run"},
		"still queued":                            {pipelineRun(cancelled), nil, "warning medium run"},
		"stopping on the spoke too":               {pipelineRun(stopped, started, running), pipelineRun(sent, stopped, started, running), ""},
		"ended as cancelled":                      {pipelineRun(cancelled, started, condition("Succeeded", "False", "Cancelled", "")), nil, ""},
		"not cancelled":                           {pipelineRun(started, running), nil, ""},
		"being deleted":                           {pipelineRun(cancelled, started, running, deleting), nil, ""},
		"not MultiKueue's":                        {pipelineRun(cancelled, started, running, set("spec.managedBy", nil)), nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			opts := diagnose.Options{Hubs: from("hub", list(c.hub, workloadOf("run"))), Bugs: []string{"cancel-not-propagated"}}
			if c.spoke != nil {
				opts.Spokes = from("east", spokeWith(c.spoke))
			}
			expect(t, run(t, opts), c.findings, "")
		})
	}
}
