package multikueueprofile

import (
	"context"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ReturningSpokeYields", Topic: LostSpokes, Level: Disruptive,
		Promise: "A Job that has moved off a lost spoke is left alone when that spoke returns.",
		Bug:     "returning-spoke-restarts-job",
		Control: &Control{Name: "a Job that has only waited on the spoke that returns", Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnNoSpoke},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				l.Cut(ctx, l.A)
				l.GiveQuota(ctx, l.B)
				l.Await(ctx, "the Job to run", l.RunningOn(l.B))
				returnToRunningJob(ctx, l)
			},
		}},
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.WorkerLostTimeout, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Start(ctx)
				l.GiveQuota(ctx, l.B)
				l.Cut(ctx, l.A)
				l.AwaitAfter(ctx, l.WorkerLostTimeout(), "the Job to move", l.RunningOn(l.B))
				returnToRunningJob(ctx, l)
			},
		},
	})
}

func returnToRunningJob(ctx context.Context, l *lane.Lane) {
	l.Quiet(ctx, 3*time.Second)
	running := l.B.Job().UID
	l.Forbid("the Job was ended on the spoke that the hub had given it to", func() bool { return l.B.Job().UID != running || !l.B.Runs() })
	l.Restore(ctx, l.A)
	l.ExpectAfter(ctx, 30*time.Second, "the returned spoke is cleaned, and the Job runs on", func() bool { return l.A.Empty() && l.RunningOn(l.B)() })
}
