package multikueueprofile

import (
	"context"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "TTLJobRunsOnce", Topic: Deletion, Level: Disruptive,
		Promise: "A Job with ttlSecondsAfterFinished runs once, even if it finishes during a short cut.",
		Bug:     "ttl-job-reruns", UpstreamReport: issue(14734),
		Control: &Control{Name: "a Job with no TTL that finishes during a short cut", Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA}, Steps: finishWhileCut,
		}},
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA},
			Prepare: func(l *lane.Lane) { l.Job.Spec.TTLSecondsAfterFinished = new(int32(0)) },
			Steps:   finishWhileCut,
		},
	})
}

func finishWhileCut(ctx context.Context, l *lane.Lane) {
	l.Start(ctx)
	l.Quiet(ctx, 2*time.Second)
	l.Forbid("the Job ran again after it had succeeded", func() bool { return len(l.A.Pods()) > 1 })
	complete := l.Seen(l.Complete)
	l.CutBriefly(ctx, l.A, func() {
		l.EndPods(ctx, l.A, 0)
		l.Await(ctx, "the spoke to finish the Job, and to apply any TTL", func() bool {
			return l.A.Empty() || l.A.Job().Complete() && l.A.Job().Spec.TTLSecondsAfterFinished == nil
		})
	})
	// The spoke has nothing left that would wake MultiKueue, which looks again only after the timeout.
	l.ExpectAfter(ctx, min(l.WorkerLostTimeout(), l.Env.Timeout)+30*time.Second, "the hub's Job is Complete", complete)
}
