package multikueueprofile

import (
	"context"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func init() {
	register(Behaviour{
		Name: "JobAdmittedWhileCutStarts", Topic: LostSpokes, Level: Disruptive,
		Promise: "A Job that a spoke admits while it is cut off is admitted on the hub when the spoke returns.",
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA, Dispatcher: upstream.AllAtOnce},
			Prepare: func(l *lane.Lane) { l.A.AddManualCheck() },
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				admitWhileCut(ctx, l)
				l.Expect(ctx, "the hub shows the Job running on that spoke", l.RunningOn(l.A))
			},
		},
	})
}

// admitWhileCut lets every other check on the first spoke pass before the cut, so that none can keep the fault from happening.
func admitWhileCut(ctx context.Context, l *lane.Lane) {
	l.Await(ctx, "the spoke to wait only for the test's check", func() bool {
		copied := l.A.Workload()
		return copied.HasQuota() && copied.ReadyChecks() == len(l.A.Queue.Spec.AdmissionChecksStrategy.AdmissionChecks)-1
	})
	l.Cut(ctx, l.A)
	l.Touch(ctx)
	l.Await(ctx, "the hub to withdraw the nomination", func() bool { return !l.Hub.Workload().Nominates(l.A) })
	l.Approve(ctx, l.A)
	l.Await(ctx, "the spoke to admit the Workload", func() bool { return l.A.Workload().Admitted() })
	l.Restore(ctx, l.A)
}
