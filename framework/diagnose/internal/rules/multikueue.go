package rules

import (
	"cmp"
	"fmt"
	"slices"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/oc"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
)

const (
	multiKueue = "kueue.x-k8s.io/multikueue"
	// workloadMark is the label, or the annotation, by which a spoke's run names the Workload that it was sent for.
	workloadMark = "kueue.x-k8s.io/prebuilt-workload-name"
)

var (
	workloads  = snapshot.NewKind("kueue.x-k8s.io/v1beta2", "Workload", "workloads", "v1beta1")
	namespaces = snapshot.NewKind("v1", "Namespace", "namespaces")
)

type workload struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		QueueName string `json:"queueName"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Nominated  []string           `json:"nominatedClusterNames"`
		Cluster    string             `json:"clusterName"`
	} `json:"status"`
}

func (w *workload) is(condition string) bool {
	return w != nil && meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}

// managedRuns returns the hub's runs that MultiKueue manages. The further kinds are collected with them.
func managedRuns(r *Result, hub *snapshot.Cluster, further ...*snapshot.Kind) []*tekton.PipelineRun {
	runs := snapshot.List[tekton.PipelineRun](hub, deps.PipelineRuns, "")
	r.saw(hub, runs.Sight, runs.Why, oc.Collect(hub, "pipelineruns", append([]*snapshot.Kind{deps.PipelineRuns}, further...)...))
	return slices.DeleteFunc(runs.Items, func(run *tekton.PipelineRun) bool { return ptr.Deref(run.Spec.ManagedBy, "") != multiKueue })
}

func queued(run *tekton.PipelineRun) bool {
	return !run.IsDone() && !run.HasStarted() && run.DeletionTimestamp == nil
}

// sentFor returns the name of the Workload for which MultiKueue made a spoke's run, or "" if it did not.
func sentFor(onSpoke *tekton.PipelineRun) string {
	return cmp.Or(onSpoke.Labels[workloadMark], onSpoke.Annotations[workloadMark])
}

// A waitingRun is one on a hub that no spoke has started.
type waitingRun struct {
	*tekton.PipelineRun
	hub *snapshot.Cluster
	// workload is nil if none was seen. unseen then says why, unless there is none.
	workload *workload
	unseen   string
}

func waitingRuns(f *Fleet, r *Result) (waiting []waitingRun) {
	for _, hub := range f.Hubs {
		var all *snapshot.Found[workload]
		byOwner := map[types.NamespacedName]*workload{}
		for _, run := range managedRuns(r, hub, workloads) {
			if !queued(run) {
				continue
			}
			if all == nil {
				all = new(snapshot.List[workload](hub, workloads, ""))
				for _, w := range all.Items {
					if owner := metav1.GetControllerOf(w); owner != nil && owner.Kind == deps.PipelineRuns.Name && w.DeletionTimestamp == nil {
						byOwner[types.NamespacedName{Namespace: w.Namespace, Name: owner.Name}] = w
					}
				}
			}
			waiting = append(waiting, waitingRun{run, hub, byOwner[types.NamespacedName{Namespace: run.Namespace, Name: run.Name}], all.Why})
		}
	}
	return waiting
}

// offeredRuns are the waiting runs that have had the hub's quota for the grace period, so that the spokes hold
// the answer. A run that is still waiting for the hub's quota is not among them.
func offeredRuns(f *Fleet, r *Result, collect func(spoke *snapshot.Cluster) string) []waitingRun {
	return slices.DeleteFunc(waitingRuns(f, r), func(run waitingRun) bool {
		if run.workload == nil && run.unseen != "" {
			r.unchecked(run.hub, run.unseen, oc.Collect(run.hub, "pipelineruns", deps.PipelineRuns, workloads))
		}
		if !run.workload.is("QuotaReserved") || run.workload.Status.Cluster != "" ||
			f.age(run.hub, meta.FindStatusCondition(run.workload.Status.Conditions, "QuotaReserved").LastTransitionTime.Time) < f.Grace {
			return true
		}
		if len(f.Spokes) == 0 {
			r.unchecked(run.hub, "PipelineRuns have quota and no spoke, and no spoke was given with --spoke", collect(&snapshot.Cluster{}))
		}
		return len(f.Spokes) == 0
	})
}

func (run waitingRun) offered() string {
	return fmt.Sprintf("it has not started, and its Workload %s has quota and no spoke", run.workload.Name)
}
