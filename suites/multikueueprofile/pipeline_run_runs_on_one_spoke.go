package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "PipelineRunRunsOnOneSpoke", Topic: Dispatch, Level: Extended,
		Promise: "A job of an external kind runs on one spoke, and its status reaches the hub.",
		Source:  keps + "2349-multikueue-external-custom-job-support",
		Test: lane.Test{
			Options: lane.Options{Needs: lane.PipelineRuns},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Forbid("the hub started a pod", func() bool { return len(l.Hub.LivePods()) > 0 })
				l.Forbid("two spokes got the run", func() bool { return len(l.SpokesWhere(func(s *lane.Site) bool { return s.Run().UID != "" })) > 1 })
				l.SubmitRun(ctx)
				l.Expect(ctx, "the hub's run succeeds", func() bool { return l.Hub.Run().IsSuccessful() })
			},
		},
	})
}
