package multikueueprofile

import (
	"context"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "HungWatchTimesOut", Topic: LostSpokes, Level: Disruptive,
		Promise: "The hub gives up on a watch that a spoke leaves unanswered for a minute, and says so.",
		Source:  pull(11328),
		Alone:   true,
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Cut(ctx, l.A)
				defer hangWatches(ctx, l)()
				before := l.A.Active().Message
				l.ExpectAfter(ctx, time.Minute, "the MultiKueueCluster reports that this attempt has failed", func() bool { return l.A.Disconnected() && l.A.Active().Message != before })
			},
		},
	})
}
