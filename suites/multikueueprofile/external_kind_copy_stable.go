package multikueueprofile

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ExternalKindCopyStable", Topic: Dispatch, Level: Extended,
		Promise: "A job of an external kind that has an owner on the hub is copied once, and stays.",
		Source:  pull(12643),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.PipelineRuns},
			Prepare: func(l *lane.Lane) {
				l.Extra = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "owner"}}
				l.Add(l.Hub, l.Extra)
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Run.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: l.Extra.GetName(), UID: l.Extra.GetUID()}}
				for _, spoke := range l.Spokes {
					copied := l.Seen(func() bool { return spoke.Run().UID != "" })
					succeeded := l.Seen(func() bool { return spoke.Run().IsSuccessful() })
					l.Forbid("the spoke's copy of the run was deleted before it had finished", func() bool { return copied() && spoke.Run().UID == "" && !succeeded() })
				}
				l.SubmitRun(ctx)
				l.Expect(ctx, "the hub's run succeeds", func() bool { return l.Hub.Run().IsSuccessful() })
			},
		},
	})
}
