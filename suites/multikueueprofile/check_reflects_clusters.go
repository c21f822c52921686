package multikueueprofile

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "CheckReflectsClusters", Topic: Configuration, Level: Core,
		Promise: "The AdmissionCheck is Active exactly while it has a valid configuration and a usable spoke.",
		Source:  kep("admissioncheck-controller"),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links},
			Steps: func(ctx context.Context, l *lane.Lane) {
				is := func(status metav1.ConditionStatus) func() bool {
					return func() bool { return l.CheckActive().Status == status }
				}
				list := func(what string, clusters ...string) {
					lane.Edit(ctx, l.Hub, "list "+what+" in the MultiKueueConfig", l.Config, func(config *kueue.MultiKueueConfig) { config.Spec.Clusters = clusters })
				}
				absent := l.Env.Name + "-absent"
				list("only a cluster that does not exist", absent)
				l.Expect(ctx, "the check is not Active with no usable spoke", is(metav1.ConditionFalse))
				list("a usable spoke beside it", absent, l.A.NameOnHub())
				l.Expect(ctx, "the check is Active with one usable spoke", is(metav1.ConditionTrue))
				l.Do("delete the MultiKueueConfig", func() error { return l.Hub.Client.Delete(ctx, l.Config) })
				l.Expect(ctx, "the check is not Active with no configuration", is(metav1.ConditionFalse))
			},
		},
	})
}
