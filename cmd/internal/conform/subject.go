package conform

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/cmd/internal/profilereport"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// subject describes what a profile judges, as far as that can be read.
func (s *session) subject(ctx context.Context) profilereport.Subject {
	own := s.implementation()
	subject := profilereport.Subject{
		Name: own.Name, Version: own.Version, Hub: own.Hub, Spokes: own.Spokes, WithFixes: s.WithFixes,
		Versions: map[string]string{}, Real: []string{"all that runs on your clusters"}, StandIns: []string{},
	}
	const links = "the network between the hub and its spokes, which is a proxy in spokeproof for each behaviour that has connections of its own"
	hub := s.Hub
	if s.lease != nil {
		f := s.lease.Fleet
		hub, subject.Provider, subject.Versions = f.Hub, f.Provider(), f.Versions()
		subject.Real = []string{"Kubernetes' control plane", "Kueue, with its webhooks", "Tekton"}
		subject.StandIns = []string{links, "tekton-kueue"}
		if f.RunsPods() {
			subject.Real = append(subject.Real, "nodes and pods")
		} else {
			subject.StandIns = append(subject.StandIns, "nodes and pods, which are scheduled and execute nothing")
		}
	} else if s.RelayAddress != "" {
		subject.StandIns = []string{links}
	}
	for _, component := range s.components(ctx) {
		if component.Cluster != "" {
			subject.Versions[component.Name+" on "+component.Cluster] = component.Version
		}
	}
	settings, namespace, err := lane.ReadSettings(ctx, hub.Client)
	if err != nil {
		return subject
	}
	set := settings.MultiKueue
	subject.FeatureGates, subject.Settings = settings.FeatureGates, map[string]string{
		"dispatcherName": set.DispatcherName, "workerLostTimeout": set.WorkerLostTimeout.String(), "gcInterval": set.GCInterval.String(),
	}
	var deployment appsv1.Deployment
	if s.lease == nil && hub.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: upstream.DeploymentName}, &deployment) == nil {
		// Nothing in a cluster states Kueue's version but its image's tag. An image that is named by digest is given whole.
		image := deployment.Spec.Template.Spec.Containers[0].Image
		if _, tag, tagged := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":"); tagged && !strings.Contains(image, "@") {
			image = tag
		}
		subject.Versions["kueue"] = image
	}
	return subject
}
