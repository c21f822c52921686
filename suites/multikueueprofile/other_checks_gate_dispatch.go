package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "OtherChecksGateDispatch", Topic: Dispatch, Level: Extended,
		Promise: "No spoke gets a copy until the hub's other admission checks are Ready.",
		Source:  pull(10398),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.OwnQueues},
			Prepare: func(l *lane.Lane) { l.Hub.AddManualCheck() },
			Steps: func(ctx context.Context, l *lane.Lane) {
				allow := l.Forbid("a spoke got a copy while another check on the hub was Pending", func() bool { return l.Copies() > 0 })
				l.Submit(ctx)
				l.Await(ctx, "quota on the hub", func() bool { return l.Hub.Workload().HasQuota() })
				l.Settle(ctx)
				allow()
				l.Approve(ctx, l.Hub)
				l.Expect(ctx, "the Job runs once the other check is Ready", l.Running)
			},
		},
	})
}
