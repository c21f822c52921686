package rules

import (
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/deps"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/oc"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

func collectSpoke(spoke *snapshot.Cluster) string {
	return oc.CollectLists(spoke, "spoke", deps.OnSpokes()...)
}

// A lack is one way in which a spoke is not ready for a run.
type lack struct {
	fact, remedy string
	certain      bool
}

// compareRun lists what the hub has and the spoke lacks or has otherwise, apart from what is supplied.
func compareRun(r *Result, hub, spoke *snapshot.Cluster, tree *closure.Tree, supplied func(closure.Ref) bool) (lacks []lack) {
	for _, need := range tree.Needs() {
		if deps.Automatic(need.Ref) || need.Optional && need.Kind == closure.Secret {
			continue
		}
		onHub, onSpoke := deps.Look(hub, need.Ref), deps.Look(spoke, need.Ref)
		unseen := func(c *snapshot.Cluster, seen deps.Sighting, command string) {
			if need.Kind == closure.Secret {
				// No command is offered that would put Secrets into a file.
				command = ""
			}
			r.unchecked(c, seen.Why, command)
		}
		switch {
		case onHub.Absent(), onSpoke.Absent() && (need.Optional || supplied != nil && supplied(need.Ref)):
		case onSpoke.Object == nil && !onSpoke.Absent():
			unseen(spoke, onSpoke, collectSpoke(spoke))
		case onHub.Object == nil:
			unseen(hub, onHub, collectHub(hub))
		case onSpoke.Object == nil:
			lacks = append(lacks, lack{
				fact:    fmt.Sprintf("%s lacks %s", spoke.Name, need.Ref),
				remedy:  copyCommand(hub, spoke, need.Ref, "create"),
				certain: onSpoke.Sight >= snapshot.Complete,
			})
		case supplied != nil && supplied(need.Ref) && deps.IsCopy(onSpoke.Object):
		default:
			if field := deps.Difference(need.Ref, onHub.Object, onSpoke.Object); field != "" {
				// The spoke's object is someone's own, so the remedy only shows the difference.
				lacks = append(lacks, lack{
					fact:    fmt.Sprintf("%s has a different %s, first at %s", spoke.Name, need.Ref, field),
					remedy:  copyCommand(hub, spoke, need.Ref, "diff"),
					certain: true,
				})
			}
		}
	}
	return lacks
}

func checkQueuedRun(f *Fleet, r *Result, hub *snapshot.Cluster, run *tekton.PipelineRun) {
	if len(f.Spokes) == 0 {
		r.unchecked(hub, "PipelineRuns are queued, and no spoke was given with --spoke", collectSpoke(&snapshot.Cluster{}))
		return
	}
	finding := report.Finding{
		Severity: report.Warning, Confidence: report.Medium,
		Summary:  "It is queued for a spoke on which what it needs is missing or different. MultiKueue copies only the run.",
		Evidence: []string{"spec.managedBy is " + multiKueue + ", and it has not started"},
	}
	var remedy []string
	tree := needsOf(r, hub, run)
	for _, spoke := range f.Spokes {
		served, known := deps.Served(spoke, run)
		lacks := compareRun(r, hub, spoke, tree, func(ref closure.Ref) bool { return served && deps.Supplies(ref, run) })
		for _, lack := range lacks {
			finding.Evidence, remedy = append(finding.Evidence, lack.fact), append(remedy, lack.remedy)
			// The fix may be there unseen, or have a policy that copies more than the default.
			if lack.certain && known && !served {
				finding.Confidence = report.High
			}
		}
	}
	if finding.Remedy = lines(remedy...); len(remedy) > 0 {
		r.found(hub, deps.PipelineRuns, run, finding)
	}
}

// checkClaims finds the claims that the fix made, and never deletes, whose original is gone.
func checkClaims(f *Fleet, r *Result, spoke *snapshot.Cluster) {
	claims := snapshot.List[corev1.PersistentVolumeClaim](spoke, deps.Claims, deps.FixLabel)
	if claims.Sight < snapshot.Loose {
		r.unchecked(spoke, claims.Why, collectSpoke(spoke))
	}
	for _, claim := range claims.Items {
		gone, confidence := claim.DeletionTimestamp == nil, report.High
		for _, hub := range f.Hubs {
			seen := deps.Look(hub, closure.Ref{Kind: closure.Claim, Namespace: claim.Namespace, Name: claim.Name})
			if seen.Object == nil && !seen.Absent() {
				r.unchecked(hub, seen.Why, collectHub(hub))
			}
			if gone = gone && seen.Absent(); seen.Sight < snapshot.Complete || !f.AllHubsGiven {
				confidence = report.Medium
			}
		}
		if !gone {
			continue
		}
		finding := report.Finding{
			Severity: report.Info, Confidence: confidence, SizeBytes: claimSize(claim),
			Summary:  fmt.Sprintf("The pipelinedeps fix made this claim of %s, and the hub's is gone. Deleting it destroys its data.", size(claimSize(claim))),
			Evidence: []string{"it has the label " + deps.FixLabel, "no hub that was given has a claim of this name"},
			Remedy:   oc.Command(spoke, claim.Namespace, "delete", oc.Object(deps.Claims, claim.Name)),
		}
		if confidence != report.High {
			finding.Evidence = append(finding.Evidence, "with a full list from every hub and --all-hubs-given, the remedy deletes it")
			finding.Remedy = oc.Command(spoke, claim.Namespace, "describe", oc.Object(deps.Claims, claim.Name))
		}
		r.found(spoke, deps.Claims, claim, finding)
	}
}
