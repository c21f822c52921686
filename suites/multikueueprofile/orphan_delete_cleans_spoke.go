package multikueueprofile

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "OrphanDeleteCleansSpoke", Topic: Deletion, Level: Extended,
		Promise: "Deleting a Job on the hub with --cascade=orphan stops it on the spoke, and frees its quota.",
		Bug:     "orphan-delete-leaves-job", UpstreamReport: issue(15488),
		Control: &Control{Name: "a Job that is deleted with its dependents", Test: lane.Test{Steps: deleteRunningJob(metav1.DeletePropagationBackground, stops, stopped)}},
		Test: lane.Test{
			Steps: deleteRunningJob(metav1.DeletePropagationOrphan, stops, stopped),
		},
	})
}

const stops = "the Job's pod stops, and no cluster holds quota for it"

func stopped(l *lane.Lane) bool {
	return !slices.ContainsFunc(l.Sites(), func(s *lane.Site) bool { return len(s.LivePods()) > 0 || s.Workload().HasQuota() })
}
