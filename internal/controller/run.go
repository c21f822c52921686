package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Options say how the process runs.
type Options struct {
	Settings
	// SpokeConfig returns a spoke's credentials. Nil means Kueue's Secrets.
	SpokeConfig func(ctx context.Context, spoke string) (*rest.Config, error)
	// Metrics receives the collectors that a fix does not put in controller-runtime's registry itself.
	Metrics prometheus.Registerer

	LeaderElect bool
	// LeaseNamespace and LeaseName are those of the Lease that the replicas compete for.
	LeaseNamespace, LeaseName string

	// MetricsAddress and HealthAddress are where to listen. "0" turns a listener off.
	MetricsAddress, HealthAddress string
}

// Run runs the fixes until ctx ends, or until leadership is lost, which is an error.
func Run(ctx context.Context, hub *rest.Config, opts Options) error {
	if err := opts.Validate(); err != nil {
		return err
	}
	reachable, err := hubCheck(hub)
	if err != nil {
		return err
	}
	// Leader election would retry a wrong address or a wrong credential for ever.
	if err := reachable(ctx); err != nil {
		return fmt.Errorf("reaching the hub: %w", err)
	}

	options := managerOptions(ctx)
	options.Metrics.BindAddress, options.HealthProbeBindAddress = opts.MetricsAddress, opts.HealthAddress
	options.LeaderElection, options.LeaderElectionReleaseOnCancel = opts.LeaderElect, true
	options.LeaderElectionNamespace, options.LeaderElectionID = opts.LeaseNamespace, opts.LeaseName
	mgr, err := manager.New(hub, options)
	if err != nil {
		return err
	}

	// A standby is ready too, or no rollout would finish. Spokes have no say: see the metrics for them.
	errs := []error{
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("hub", func(req *http.Request) error { return reachable(req.Context()) }),
	}
	opts.Installation = opts.LeaseName
	super, err := newSupervisor(hub, opts)
	if err != nil {
		return err
	}
	if opts.Metrics != nil {
		for _, gauge := range []prometheus.Collector{super.running, super.missing} {
			errs = append(errs, opts.Metrics.Register(gauge))
			defer opts.Metrics.Unregister(gauge)
		}
	}
	for _, f := range opts.running() {
		errs = append(errs, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return super.supervise(ctx, f) })))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// managerOptions are those of a manager with no listener and no Lease.
func managerOptions(ctx context.Context) manager.Options {
	return manager.Options{
		Logger:      logr.FromContextOrDiscard(ctx),
		BaseContext: func() context.Context { return context.WithoutCancel(ctx) },
		Controller:  config.Controller{SkipNameValidation: ptr.To(true)},
		Metrics:     metricsserver.Options{BindAddress: "0"},
	}
}

func hubCheck(hub *rest.Config) (func(context.Context) error, error) {
	api, err := discovery.NewDiscoveryClientForConfig(hub)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		// Unlike /version, this path needs valid credentials.
		return api.RESTClient().Get().AbsPath("/api").Timeout(10 * time.Second).Do(ctx).Error()
	}, nil
}
