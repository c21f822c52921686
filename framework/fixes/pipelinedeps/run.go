package pipelinedeps

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/admissioncheck"
	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/supply"
	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// Run serves the AdmissionCheck on every spoke of the hub until ctx ends, and then returns nil.
// It returns an error at once if the options are invalid or Kueue's objects on the hub cannot be
// listed. A spoke's troubles never end it.
//
// Run opens no listener and logs to the logger in ctx. All that it must remember is in the clusters,
// so it can be stopped and started at any point. Several may run at once if each has its own
// ControllerName and Namespaces; replicas of one need leader election.
func Run(ctx context.Context, hub *rest.Config, opts Options) error {
	if err := opts.Validate(); err != nil {
		return fmt.Errorf("pipelinedeps: %w", err)
	}
	opts = opts.withDefaults()
	log := logr.FromContextOrDiscard(ctx).WithName("pipelinedeps").WithValues("controllerName", opts.ControllerName)
	if err := run(logr.NewContext(ctx, log), hub, opts); err != nil && ctx.Err() == nil {
		return fmt.Errorf("pipelinedeps: %w", err)
	}
	return nil
}

func run(ctx context.Context, config *rest.Config, opts Options) error {
	hub, err := apiclient.ConnectHub(ctx, config, supply.FieldManager, opts.Namespaces, &kueue.WorkloadList{})
	if err != nil {
		return err
	}
	defer hub.Close()

	controller := &admissioncheck.Controller{
		Hub: hub, ControllerNames: []string{opts.ControllerName}, Namespaces: opts.Namespaces, Dependencies: true, Policy: rundeps.PolicyOf(opts.Policy),
		SpokeConfig: opts.SpokeConfig, Deadline: opts.Deadline, ProbeInterval: opts.ProbeInterval,
	}
	if controller.SpokeConfig == nil {
		controller.SpokeConfig = apiclient.FromSecret(hub, opts.KueueNamespace)
	}
	return controller.Run(ctx, opts.Metrics)
}
