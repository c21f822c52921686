package multikueueprofile

import (
	"context"

	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ManagedByDefaulted", Topic: Dispatch, Level: Core,
		Promise: "A Job in a MultiKueue queue gets a spec.managedBy that keeps the hub's Job controller off it.",
		Source:  pull(2401),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.ExpectNow("the hub's Job is managed by MultiKueue", ptr.Deref(l.Job.Spec.ManagedBy, "") == kueue.MultiKueueControllerName)
			},
		},
	})
}
