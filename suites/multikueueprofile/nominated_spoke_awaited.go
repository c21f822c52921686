package multikueueprofile

import (
	"context"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "NominatedSpokeAwaited", Topic: Dispatch, Level: Disruptive,
		Promise: "A spoke that is nominated while it is cut off gets its copy when it returns.",
		Source:  pull(11693),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Dispatcher: lane.External},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Cut(ctx, l.A)
				l.Submit(ctx)
				l.Nominate(ctx, l.A)
				l.Reconcile(ctx, 1)
				l.Wait(ctx, 2*time.Second)
				l.Restore(ctx, l.A)
				l.Expect(ctx, "the Job runs on the nominated spoke", l.RunningOn(l.A))
			},
		},
	})
}
