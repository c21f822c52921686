package multikueueprofile

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "RefusingSpokeSkipped", Topic: Dispatch, Level: Disruptive,
		Promise: "A Job that one spoke refuses runs on another.",
		Bug:     "refusing-spoke-holds-job",
		Control: &Control{Name: "a Job whose first spoke has room for it in its ResourceQuota", Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA}, Prepare: func(l *lane.Lane) { limitJobs(l, "1") }, Steps: submitToLimitedSpoke,
		}},
		Test: lane.Test{
			Options: lane.Options{Quota: lane.OnlyOnA},
			Prepare: func(l *lane.Lane) { limitJobs(l, "0") },
			Steps:   submitToLimitedSpoke,
		},
	})
}

func limitJobs(l *lane.Lane, count string) {
	l.Extra = &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "jobs"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"count/jobs.batch": resource.MustParse(count)}},
	}
	l.Add(l.A, l.Extra)
}

func submitToLimitedSpoke(ctx context.Context, l *lane.Lane) {
	// A ResourceQuota takes effect once its controller has counted.
	l.Abort(l.Env.Await(ctx, "the ResourceQuota's status", func(ctx context.Context) error {
		var quota corev1.ResourceQuota
		if err := l.A.Client.Get(ctx, client.ObjectKeyFromObject(l.Extra), &quota); err != nil || len(quota.Status.Used) > 0 {
			return err
		}
		return errors.New("it has none")
	}))
	l.Submit(ctx)
	l.AwaitFirstChoice(ctx)
	l.GiveQuota(ctx, l.B)
	l.Expect(ctx, "the Job runs on a spoke that accepts it", l.Running)
}
