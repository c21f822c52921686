package multikueueprofile

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "DeleteRemovesCopies", Topic: Deletion, Level: Core,
		Promise: "Deleting a Job on the hub removes its copies and pods from the spoke.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Steps: deleteRunningJob(metav1.DeletePropagationBackground, "no spoke has a Workload, Job or pod", (*lane.Lane).SpokesEmpty),
		},
	})
}

func deleteRunningJob(cascade metav1.DeletionPropagation, promise string, kept func(*lane.Lane) bool) func(context.Context, *lane.Lane) {
	return func(ctx context.Context, l *lane.Lane) {
		l.Start(ctx)
		l.Delete(ctx, cascade)
		l.Await(ctx, "the hub to act on the Workload", func() bool {
			return !l.Hub.Workload().Admitted() || l.Hub.Workload().ReadyChecks() == 0 || !l.Hub.Workload().HasQuota()
		})
		l.Expect(ctx, promise, func() bool { return kept(l) })
	}
}
