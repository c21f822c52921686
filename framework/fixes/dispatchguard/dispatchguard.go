package dispatchguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/internal/fixes/admissioncheck"
	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/steer"
	"github.com/spokeproof/spokeproof/internal/fixes/supply"
	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// DefaultControllerName is the spec.controllerName of the AdmissionChecks that [Run] serves.
const DefaultControllerName = "spokeproof.dev/dispatch-guard"

// Options configure [Run]. The zero value serves every namespace and spoke, with Kueue's own credentials.
type Options struct {
	// ControllerName selects the AdmissionChecks to serve. The default is [DefaultControllerName].
	ControllerName string
	// Namespaces are those whose work is served. The default is all. A Workload from any other passes the check at once.
	Namespaces []string
	// Spokes are the names of the MultiKueueClusters to serve. The default is all.
	Spokes []string
	// PipelineDeps makes that fix one of the guard's checks, in place of a pipelinedeps.Run. Its AdmissionChecks are
	// then served too. Only its ControllerName, Deadline and Policy are read.
	PipelineDeps *pipelinedeps.Options

	// SpokeConfig, KueueNamespace and Metrics are as in [pipelinedeps.Options].
	SpokeConfig    func(ctx context.Context, spoke string) (*rest.Config, error)
	KueueNamespace string
	Metrics        prometheus.Registerer
	// SpokeConfigIsKueues says that SpokeConfig gives the account that Kueue uses. A spoke's RBAC and policies may
	// treat another account differently, so for that only a full ResourceQuota or a missing API counts as a refusal.
	SpokeConfigIsKueues bool
}

// Validate returns every reason for which [Run] would refuse the options.
func (o Options) Validate() error {
	err := pipelinedeps.Options{Namespaces: o.Namespaces, KueueNamespace: o.KueueNamespace}.Validate()
	if o.PipelineDeps != nil {
		err = errors.Join(err, pipelinedeps.Options{Deadline: o.PipelineDeps.Deadline, Policy: o.PipelineDeps.Policy}.Validate())
	}
	return err
}

// Run guards the work of a hub until ctx ends, and then returns nil. It returns an error at once if the options are
// invalid or Kueue's objects on the hub cannot be listed. A spoke's troubles never end it.
//
// Run opens no listener and logs to the logger in ctx. It can be stopped and started at any point.
// Replicas need leader election.
func Run(ctx context.Context, hub *rest.Config, opts Options) error {
	err := opts.Validate()
	if err == nil {
		err = run(logr.NewContext(ctx, logr.FromContextOrDiscard(ctx).WithName("dispatchguard")), hub, opts)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("dispatchguard: %w", err)
	}
	return nil
}

func run(ctx context.Context, config *rest.Config, opts Options) error {
	hub, err := apiclient.ConnectHub(ctx, config, supply.FieldManager, opts.Namespaces, &kueue.WorkloadList{})
	if err != nil {
		return err
	}
	defer hub.Close()

	namespace := cmp.Or(opts.KueueNamespace, pipelinedeps.DefaultKueueNamespace)
	controller := &admissioncheck.Controller{
		Hub: hub, ControllerNames: []string{cmp.Or(opts.ControllerName, DefaultControllerName)}, Namespaces: opts.Namespaces, Spokes: opts.Spokes,
		SpokeConfig: opts.SpokeConfig, ProbeInterval: pipelinedeps.DefaultProbeInterval, Guard: true, KueuesCredentials: opts.SpokeConfigIsKueues,
		Steerer: &steer.Steerer{Hub: hub, Namespaces: opts.Namespaces, KueueNamespace: namespace},
	}
	if opts.SpokeConfig == nil {
		controller.SpokeConfig, controller.KueuesCredentials = apiclient.FromSecret(hub, namespace), true
	}
	if deps := opts.PipelineDeps; deps != nil {
		// The first name labels the metrics, which stay as they were without the guard.
		controller.ControllerNames = append([]string{cmp.Or(deps.ControllerName, pipelinedeps.DefaultControllerName)}, controller.ControllerNames...)
		controller.Dependencies, controller.Policy, controller.Deadline = true, rundeps.PolicyOf(deps.Policy), cmp.Or(deps.Deadline, pipelinedeps.DefaultDeadline)
	}
	return controller.Run(ctx, opts.Metrics)
}
