package multikueueprofile

import (
	"context"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ClusterActiveTracksLink", Topic: LostSpokes, Level: Disruptive,
		Promise: "A MultiKueueCluster is not Active while its spoke is cut off, and is Active again by itself afterwards.",
		Source:  kep("multikueuecluster-controller"),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Do("cut the link to "+l.A.Name, func() error { l.A.Link.Cut(); return nil })
				l.Expect(ctx, "the MultiKueueCluster is not Active", l.A.Disconnected)
				l.Do("restore the link to "+l.A.Name, func() error { l.A.Link.Restore(); return nil })
				// Kueue tries again after 5 s, and then after 10 s more.
				l.ExpectAfter(ctx, 15*time.Second, "the MultiKueueCluster is Active again", l.A.Connected)
			},
		},
	})
}
