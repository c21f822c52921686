package multikueueprofile

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "EvictionReachesReturningSpoke", Topic: Eviction, Level: Disruptive,
		Promise: "A spoke that was cut off during an eviction loses its copy when it returns, even if the queue has a check for only some flavors.",
		Source:  pull(9359),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links, Quota: lane.OnNoSpoke},
			Prepare: func(l *lane.Lane) {
				spare := &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: l.Env.Name + "-spare"}}
				l.Add(l.Hub, spare)
				group := &l.Hub.Queue.Spec.ResourceGroups[0]
				group.Flavors = append(group.Flavors, kueue.FlavorQuotas{Name: kueue.ResourceFlavorReference(spare.Name), Resources: group.Flavors[0].Resources})
				l.Hub.AddManualCheck(group.Flavors[1].Name)
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Offer(ctx)
				l.Cut(ctx, l.A)
				l.SetActive(ctx, false)
				l.Await(ctx, "the hub to give up the quota", func() bool { return !l.Hub.Workload().HasQuota() })
				l.Quiet(ctx, 2*time.Second)
				l.Restore(ctx, l.A)
				l.Expect(ctx, "the returned spoke has no copy", l.A.Empty)
			},
		},
	})
}
