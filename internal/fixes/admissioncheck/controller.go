// Package admissioncheck serves an AdmissionCheck on each spoke, from the hub. It is the dispatch guard, and with only
// the checks that concern a PipelineRun it is pipelinedeps.
package admissioncheck

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/hubrun"
	"github.com/spokeproof/spokeproof/internal/fixes/steer"
	"github.com/spokeproof/spokeproof/internal/rundeps"
)

// Controller serves the spokes of one hub. Its settings are those of the two fixes' options, with the defaults filled in.
type Controller struct {
	Hub *apiclient.Cluster
	// ControllerNames select the AdmissionChecks. The first signs events and metrics.
	ControllerNames    []string
	Namespaces, Spokes []string
	SpokeConfig        apiclient.Credentials
	// KueuesCredentials is true if the SpokeConfig is what Kueue itself uses.
	KueuesCredentials bool
	ProbeInterval     time.Duration

	// Guard turns on the checks for work of any kind, and needs a Steerer.
	Guard   bool
	Steerer *steer.Steerer
	// Dependencies turns on the check that a PipelineRun's spoke has what it refers to, and the reports to such a run.
	Dependencies bool
	Policy       rundeps.Policy
	Deadline     time.Duration

	verdicts *verdictStore
	metrics  *metrics
	writer   *hubrun.Writer

	mu    sync.Mutex
	links map[string]*link
}

// Run starts the hub's cache, and serves until ctx ends. The registry may be nil.
func (c *Controller) Run(ctx context.Context, registry prometheus.Registerer) error {
	c.verdicts, c.links = newVerdictStore(), map[string]*link{}
	c.metrics = newMetrics(c.ControllerNames[0], c.verdicts.countBlocked)
	c.writer = hubrun.NewWriter(c.Hub, c.ControllerNames[0])
	if registry != nil {
		if err := registry.Register(c.metrics); err != nil {
			return fmt.Errorf("registering metrics: %w", err)
		}
		defer registry.Unregister(c.metrics)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.Hub.Cache.Start(ctx) })
	if c.Dependencies {
		group.Go(func() error { return c.reportToHub(ctx) })
	}
	if c.Guard {
		c.Steerer.Reader = func(spoke string) client.Reader {
			reader, _ := c.spokeReader(spoke)
			return reader
		}
		group.Go(func() error { return whileAllowed(ctx, c.Steerer.RunOnHub) })
	}
	group.Go(func() error { return c.trackSpokes(ctx) })
	return group.Wait()
}

// whileAllowed runs remedies again and again until ctx ends. They stop if they may not watch what they need,
// and that must not stop the answers for which queues wait.
func whileAllowed(ctx context.Context, run func(context.Context) error) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := run(ctx); ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, `The dispatch guard's patches are off; apply the output of "spokeproof manifests" again`)
		}
	}, time.Second)
	return nil
}
