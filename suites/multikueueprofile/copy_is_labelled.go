package multikueueprofile

import (
	"context"
	"slices"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "CopyIsLabelled", Topic: Dispatch, Level: Core,
		Promise: "A spoke's Job names its hub and the Workload that was admitted for it.",
		Source:  kep("proposal"),
		Test: lane.Test{
			Steps: func(ctx context.Context, l *lane.Lane) {
				host := l.Start(ctx)
				job, key := host.Job(), kueueconstants.PrebuiltWorkloadLabel
				// From 0.18 on, Kueue may use an annotation of the same key.
				l.ExpectNow("the spoke's Job names the Workload", slices.Contains([]string{job.Labels[key], job.Annotations[key]}, l.Hub.Workload().Name))
				origin := job.Labels[kueue.MultiKueueOriginLabel]
				l.ExpectNow("the spoke's Job and Workload name one origin", origin != "" && origin == host.Workload().Labels[kueue.MultiKueueOriginLabel])
			},
		},
	})
}
