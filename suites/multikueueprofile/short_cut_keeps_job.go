package multikueueprofile

import (
	"context"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ShortCutKeepsJob", Topic: LostSpokes, Level: Disruptive,
		Promise: "A cut that is shorter than workerLostTimeout evicts no Job, however long that has run.",
		Source:  pull(12999),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links | lane.WorkerLostTimeout, Quota: lane.OnlyOnA},
			Steps:   surviveShortCut,
		},
	})
}

func surviveShortCut(ctx context.Context, l *lane.Lane) {
	l.Start(ctx)
	l.Wait(ctx, l.WorkerLostTimeout()+time.Second)
	l.Forbid("the Job was evicted before workerLostTimeout had passed", func() bool { return l.Hub.Workload().Evictions() > 0 && !l.A.LostFor(l.WorkerLostTimeout()) })
	l.CutBriefly(ctx, l.A, func() { l.Reconcile(ctx, 3) })
	l.Settle(ctx)
	l.ExpectNow("the Job's first pod is still running", l.RunningOn(l.A)() && len(l.A.Pods()) == 1)
}
