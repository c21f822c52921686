package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ForeignJobSurvives", Topic: Deletion, Level: Extended,
		Promise: "A spoke's own Job is left alone when the hub has a Job of the same name.",
		Source:  pull(12383),
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA},
			Prepare: func(l *lane.Lane) {
				l.Extra = l.NewNamesake()
				l.Add(l.B, l.Extra)
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Await(ctx, "the spoke's own Job", func() bool { return l.B.Job().Exists() })
				l.Forbid("the spoke's own Job was deleted", func() bool { return l.B.Job().UID != l.Extra.GetUID() })
				l.EndPods(ctx, l.Start(ctx), 0)
				l.Await(ctx, "the hub to finish its Job, and clean up", func() bool { return l.Complete() && l.A.Empty() })
				l.Settle(ctx)
				l.ExpectNow("the spoke still has its own Job", l.B.Job().UID == l.Extra.GetUID())
			},
		},
	})
}
