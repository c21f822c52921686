package multikueueprofile

import (
	"context"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/lane"
)

func init() {
	register(Behaviour{
		Name: "JobStartsOnKubernetes136", Topic: Dispatch, Level: Extended,
		Promise: "A Job starts under the stricter validation of Job updates that Kubernetes 1.36 has.",
		Source:  pull(11762),
		Test: lane.Test{
			Prerequisite: func(ctx context.Context, l *lane.Lane) error {
				text, err := kube.ServerVersion(ctx, l.Hub.Config)
				if err != nil {
					return err
				}
				hub, err := version.ParseGeneric(text)
				if err == nil && hub.LessThan(version.MajorMinor(1, 36)) {
					return lane.Missing("it needs Kubernetes 1.36 or later on the hub, which has " + text)
				}
				return err
			},
			Steps: func(ctx context.Context, l *lane.Lane) {
				l.Submit(ctx)
				l.Expect(ctx, "the Job runs, and the hub shows that", l.Running)
			},
		},
	})
}
