package multikueueprofile

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "DeletedCopyRetried", Topic: Deletion, Level: Extended,
		Promise: "A Workload whose copy is gone from a connected spoke is retried at once, without the wait for a lost spoke.",
		Source:  pull(12999),
		Alone:   true,
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnlyOnA},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Await(ctx, "the hub to admit the Workload", func() bool { return l.Hub.Workload().Admitted() && l.A.Job().Exists() })
				admitted := time.Now()
				l.Do("delete the spoke's Job", func() error {
					return l.A.Client.Delete(ctx, l.A.Job().Job, client.PropagationPolicy(metav1.DeletePropagationBackground))
				})
				l.Do("delete the spoke's Workload", func() error { return client.IgnoreNotFound(l.A.Client.Delete(ctx, l.A.Workload().Workload)) })
				gone := l.A.Workload().UID
				l.Await(ctx, "the copy to go", func() bool { return l.A.Workload().UID != gone || !l.A.Workload().Exists() })
				l.Reconcile(ctx, 3)
				retried := l.Hub.Workload().ReadyChecks() == 0 || l.Hub.Workload().Evictions() > 0
				if time.Since(admitted) > l.WorkerLostTimeout()-2*time.Second {
					l.Abort(errors.New("the steps took so long that a retry could also be that for a lost spoke"))
				}
				l.ExpectNow("the hub retries as soon as it has seen that the copy is gone", retried)
			},
		},
	})
}
