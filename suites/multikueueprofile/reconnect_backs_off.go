package multikueueprofile

import (
	"context"
	"fmt"
	"time"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "ReconnectBacksOff", Topic: LostSpokes, Level: Disruptive,
		Promise: "Changes to the MultiKueueCluster of a spoke that is cut off do not each cause an attempt to connect.",
		Source:  pull(11276),
		Test: lane.Test{
			Options: lane.Options{Needs: lane.Links},
			Steps: func(ctx context.Context, l *lane.Lane) {
				const edits = 10
				l.Cut(ctx, l.A)
				before := l.A.Link.Refused()
				for range edits {
					l.TouchConnection(ctx, l.A)
					l.Wait(ctx, 300*time.Millisecond)
				}
				// The other MultiKueueCluster shows that the controller has got as far as this.
				l.Cut(ctx, l.B)
				attempts := l.A.Link.Refused() - before
				l.ExpectNow(fmt.Sprintf("%d edits cause fewer than %d attempts (they caused %d)", edits, edits/2, attempts), attempts < edits/2)
			},
		},
	})
}
