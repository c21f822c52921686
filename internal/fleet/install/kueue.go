package install

import (
	"context"
	"errors"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	componentconfig "k8s.io/component-base/config/v1alpha1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueueconfig "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/poll"
)

const pipelineRunFramework = "PipelineRun.v1.tekton.dev"

// KueueConfiguration returns what both providers tell Kueue. They add where it listens.
func KueueConfiguration(hub, shortTimeouts bool) *kueueconfig.Configuration {
	config := &kueueconfig.Configuration{
		TypeMeta:  metav1.TypeMeta{APIVersion: kueueconfig.GroupVersion.String(), Kind: "Configuration"},
		Namespace: ptr.To(KueueNamespace),
		// The visibility API would be an APIService, which a cluster without a Service network cannot reach.
		FeatureGates:     map[string]bool{"VisibilityOnDemand": false},
		ClientConnection: &kueueconfig.ClientConnection{QPS: ptr.To[float32](500), Burst: ptr.To[int32](1000)},
		Integrations: &kueueconfig.Integrations{
			Frameworks:         []string{"batch/job"},
			ExternalFrameworks: []string{pipelineRunFramework},
		},
	}
	config.LeaderElection = &componentconfig.LeaderElectionConfiguration{LeaderElect: ptr.To(false)}
	config.Metrics.BindAddress = "0"
	config.Controller = &kueueconfig.ControllerConfigurationSpec{
		GroupKindConcurrency: map[string]int{"Workload.kueue.x-k8s.io": 5},
	}
	if hub {
		config.MultiKueue = &kueueconfig.MultiKueue{
			ExternalFrameworks: []kueueconfig.MultiKueueExternalFramework{{Name: pipelineRunFramework}},
		}
	}
	if hub && shortTimeouts {
		// Kueue's first attempt to reconnect comes after 5 s, and a short cut must be over by then.
		config.MultiKueue.WorkerLostTimeout = &metav1.Duration{Duration: 10 * time.Second}
		config.MultiKueue.GCInterval = &metav1.Duration{Duration: 5 * time.Second}
		// Many tests have connections of their own at once, and one that is held must not stall the others.
		config.Controller.GroupKindConcurrency = map[string]int{"Workload.kueue.x-k8s.io": 64, "MultiKueueCluster.kueue.x-k8s.io": 16, "Job.batch": 5}
	}
	return config
}

// keepKueueWebhooks drops the webhooks of job kinds that a fleet does not queue. They would only
// make every pod and Deployment wait for Kueue.
func keepKueueWebhooks(config *WebhookConfiguration) {
	config.Webhooks = slices.DeleteFunc(config.Webhooks, func(hook admissionv1.MutatingWebhook) bool {
		groups := hook.Rules[0].APIGroups
		return !slices.Contains(groups, kueue.GroupVersion.Group) && !slices.Contains(groups, batchv1.GroupName)
	})
}

// WaitForKueue waits until Kueue's webhook defaults its objects.
func WaitForKueue(ctx context.Context, c client.Client) error {
	return poll.Until(ctx, "Kueue's webhook", func(ctx context.Context) error {
		flavor := &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
		if err := c.Create(ctx, flavor, client.DryRunAll); err != nil {
			return err
		}
		if len(flavor.Finalizers) == 0 {
			return errors.New("a ResourceFlavor was not defaulted")
		}
		return nil
	})
}
