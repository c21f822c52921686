package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "JobRunsOnOneSpoke", Topic: Dispatch, Level: Core,
		Promise: "One spoke gets the Job, and the hub runs no pod.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Forbid("the hub started a pod", func() bool { return len(l.Hub.Pods()) > 0 })
				l.Expect(ctx, "a spoke runs the Job", l.Running)
				l.Settle(ctx)
				hosts := l.SpokesWhere(func(s *lane.Site) bool { return s.Job().Exists() || len(s.Pods()) > 0 })
				l.ExpectNow("exactly one spoke has had the Job", len(hosts) == 1)
			},
		},
	})
}
