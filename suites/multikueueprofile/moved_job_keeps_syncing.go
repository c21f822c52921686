package multikueueprofile

import (
	"context"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "MovedJobKeepsSyncing", Topic: Status, Level: Disruptive,
		Promise: "A Job that has had a failed pod, and then moves, still finishes on the hub.",
		Bug:     "moved-job-wedges",
		Control: &Control{Name: "a Job that moves with no failed pod", Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				moveAndFinish(ctx, l)
			},
		}},
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.EndPods(ctx, l.Start(ctx), 1)
				l.Await(ctx, "the hub to count the failed pod", func() bool { return l.Hub.Job().Status.Failed == 1 })
				moveAndFinish(ctx, l)
			},
		},
	})
}

func moveAndFinish(ctx context.Context, l *lane.Lane) {
	l.GiveQuota(ctx, l.B)
	l.StopQueue(ctx, l.A, kueue.HoldAndDrain)
	l.Await(ctx, "the Job to move", func() bool { return l.B.Runs() && !l.Hub.Job().Suspended() })
	succeeded := l.Seen(func() bool { return l.B.Job().Complete() })
	l.EndPods(ctx, l.B, 0)
	l.Await(ctx, "the Job to succeed on its spoke", succeeded)
	l.Expect(ctx, "the hub's Job is Complete", l.Complete)
}
