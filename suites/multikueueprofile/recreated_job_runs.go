package multikueueprofile

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "RecreatedJobRuns", Topic: Deletion, Level: Disruptive,
		Promise: "A Job that is deleted and created again under its name runs afresh.",
		Bug:     "recreated-job-never-runs",
		Control: &Control{Name: "a Job that is created again once its spoke has been cleaned", Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.EndPods(ctx, l.Start(ctx), 0)
				recreate(ctx, l)
			},
		}},
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.Cut(ctx, l.A)
				// The garbage collector comes once a minute by default, and the fault needs only that it is not first.
				lane.Edit(ctx, l.A, "hide the spoke's Workload from the garbage collector", l.A.Workload().Workload, func(workload *kueue.Workload) {
					delete(workload.Labels, kueue.MultiKueueOriginLabel)
				})
				l.EndPods(ctx, l.A, 0)
				l.Await(ctx, "the Job to succeed on its spoke", func() bool { return l.A.Job().Complete() })
				// Timestamps count in seconds, and they are all that will show which of the two Jobs ran.
				l.Wait(ctx, 2*time.Second)
				recreate(ctx, l)
			},
		},
	})
}

func recreate(ctx context.Context, l *lane.Lane) {
	l.Delete(ctx, metav1.DeletePropagationBackground)
	l.Await(ctx, "the hub to clean up what it can reach", func() bool { return l.Hub.Empty() && (l.A.WasCut() || l.A.Empty()) })
	l.Submit(ctx)
	l.Forbid("the new Job was reported Complete, though no pod of its own had run", func() bool {
		return l.Complete() && l.Hub.Job().Mark() == l.Mark() && len(l.A.Pods())+len(l.B.Pods()) == 0
	})
	if l.A.WasCut() {
		// Until a Workload has the hub's quota, MultiKueue deletes any Job of its name on the spokes that it reaches.
		l.Await(ctx, "a copy on the other spoke", func() bool { return l.B.Workload().Exists() })
		l.Restore(ctx, l.A)
		l.Touch(ctx)
	}
	l.AwaitFirstChoice(ctx)
	l.GiveQuota(ctx, l.B)
	l.ExpectAfter(ctx, 30*time.Second, "the new Job runs a pod of its own", l.Running)
}
