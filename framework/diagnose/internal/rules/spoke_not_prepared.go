package rules

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/oc"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

func spokeNotPrepared() Rule {
	return Rule{
		Bug:   catalog.SpokeNotPrepared(),
		Kinds: []*snapshot.Kind{deps.PipelineRuns, workloads, namespaces, deps.LocalQueues},
		Check: func(f *Fleet, r *Result) {
			for _, run := range offeredRuns(f, r, collectQueues) {
				checkPrepared(f, r, run)
			}
		},
	}
}

func collectQueues(spoke *snapshot.Cluster) string {
	return oc.CollectLists(spoke, "queues", namespaces, deps.LocalQueues)
}

// checkPrepared finds nothing if any spoke has the LocalQueue: the run can then wait there for quota.
func checkPrepared(f *Fleet, r *Result, run waitingRun) {
	name := run.workload.Spec.QueueName
	finding := report.Finding{
		Severity: report.Error, Confidence: report.High, Evidence: []string{run.offered()},
		Summary: "It waits for a spoke that has its namespace and LocalQueue, and none has. Create them, and it goes on by itself.",
	}
	var remedy []string
	for _, spoke := range f.Spokes {
		queue := snapshot.Get[deps.LocalQueue](spoke, deps.LocalQueues, run.Namespace, name)
		if queue.First() != nil {
			return
		}
		if queue.Sight < snapshot.Loose {
			r.unchecked(spoke, queue.Why, collectQueues(spoke))
			continue
		}
		if queue.Sight < snapshot.Complete {
			finding.Confidence = report.Medium
		}
		fact := fmt.Sprintf("%s lacks LocalQueue %s/%s", spoke.Name, run.Namespace, name)
		if namespace := snapshot.Get[metav1.PartialObjectMetadata](spoke, namespaces, "", run.Namespace); namespace.First() == nil && namespace.Sight >= snapshot.Loose {
			fact = fmt.Sprintf("%s lacks namespace %s", spoke.Name, run.Namespace)
			remedy = append(remedy, oc.Copy(run.hub, spoke, namespaces, "", run.Namespace, `del(.status, .spec) | .metadata |= {name, labels}`, "create"))
		}
		finding.Evidence = append(finding.Evidence, fact)
		remedy = append(remedy, oc.Copy(run.hub, spoke, deps.LocalQueues, run.Namespace, name, `del(.status) | .metadata |= {name, namespace, labels}`, "create"))
	}
	if seen := len(finding.Evidence) - 1; seen < max(len(f.Spokes), len(run.workload.Status.Nominated)) {
		finding.Confidence = report.Medium
		finding.Evidence = append(finding.Evidence, "a spoke that was not seen may be prepared, and only short of quota")
	}
	if finding.Remedy = lines(remedy...); len(remedy) > 0 {
		r.found(run.hub, deps.PipelineRuns, run, finding)
	}
}
