package multikueueprofile

import (
	"context"
	"sync/atomic"

	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/link"
)

func init() {
	register(Behaviour{
		Name: "HungSpokeIsolated", Topic: LostSpokes, Level: Disruptive,
		Promise: "While one spoke leaves the hub's watch unanswered, the hub still connects to another.",
		Source:  pull(11333),
		Alone:   true,
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links},
			Prerequisite: func(_ context.Context, l *lane.Lane) error {
				const kind = "MultiKueueCluster.kueue.x-k8s.io"
				if l.Kueue.Controller.GroupKindConcurrency[kind] < 2 {
					return lane.Missing("it needs a groupKindConcurrency of 2 or more for " + kind)
				}
				return nil
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Cut(ctx, l.A, l.B)
				defer hangWatches(ctx, l)()
				l.Do("restore the link to "+l.B.Name, func() error { l.B.Link.Restore(); return nil })
				l.SetKubeconfig(ctx, l.B, "rewrite its kubeconfig, so that the hub tries at once", nil)
				l.Expect(ctx, "the hub connects to the other spoke", l.B.Connected)
			},
		},
	})
}

// hangWatches restores the cut link to the first spoke, and returns once a watch of Kueue's hangs in it.
func hangWatches(ctx context.Context, l *lane.Lane) (lift func()) {
	var hanging atomic.Bool
	lift = l.A.Hang(func(request link.Request) bool {
		hangs := request.Verb == "watch" && request.FromKueue
		hanging.CompareAndSwap(false, hangs)
		return hangs
	})
	l.Do("restore the link to "+l.A.Name+", but leave its watches unanswered", func() error { l.A.Link.Restore(); return nil })
	l.SetKubeconfig(ctx, l.A, "rewrite its kubeconfig, so that the hub tries at once", nil)
	l.Await(ctx, "the hub to open a watch", hanging.Load)
	return lift
}
