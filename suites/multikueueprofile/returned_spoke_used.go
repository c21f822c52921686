package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func init() {
	register(Behaviour{
		Name: "ReturnedSpokeUsed", Topic: LostSpokes, Level: Disruptive,
		Promise: "A Job that waits for quota is offered to a spoke that returns.",
		Bug:     "returned-spoke-unused",
		Control: &Control{Name: "a Job that is submitted after the spoke has returned", Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Cut(ctx, l.A)
				l.Restore(ctx, l.A)
				l.Submit(ctx)
				l.Expect(ctx, "the Job runs on the returned spoke", l.RunningOn(l.A))
			},
		}},
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA, Dispatcher: upstream.AllAtOnce},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Cut(ctx, l.A)
				l.Submit(ctx)
				l.Await(ctx, "the other spoke to find no quota", func() bool { return l.B.Workload().LacksQuota() })
				l.AwaitIdle(ctx)
				l.Restore(ctx, l.A)
				l.Expect(ctx, "the Job runs on the returned spoke", l.RunningOn(l.A))
			},
		},
	})
}
