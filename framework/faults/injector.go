package faults

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

// Injector is one fault for one fix. Its zero value injects none until [Injector.Cut] is called, and so does nil.
type Injector struct {
	// At most one of these is set.
	point  *point
	status int
	lag    time.Duration

	mu sync.Mutex
	// writes are those that were applied before Wait, and applied counts them by kind.
	writes  []write
	applied map[request]int
	waited  bool
	refused map[request]bool
	links   map[string]*link
	// triggered is true once the fault has happened, and triggeredThisRun if it has since the fix last started.
	triggered, triggeredThisRun bool
	// down is true from a crash until the fix has returned. Nothing that it sends then arrives.
	down bool
	stop context.CancelFunc
	// missed is true if the scenario has ended without its crash point.
	missed bool
}

// Answer returns an Injector that answers the first request of each verb and resource with an HTTP status.
// Only writes get a 409.
func Answer(status int) *Injector { return &Injector{status: status} }

// Lag returns an Injector that delivers all that a watch says late.
func Lag(by time.Duration) *Injector { return &Injector{lag: by} }

func (in *Injector) String() string {
	switch {
	case in == nil:
	case in.point != nil:
		return fmt.Sprintf("%s %s %s #%d on %s", in.point.Do, in.point.At.verb, in.point.At.resource, in.point.At.nth, in.point.At.cluster)
	case in.status != 0:
		return fmt.Sprintf("each first request answered with %d", in.status)
	case in.lag != 0:
		return fmt.Sprintf("watches %s late", in.lag)
	}
	return "no fault"
}

// Config returns a copy of the named cluster's config, whose requests pass through the Injector.
func (in *Injector) Config(cluster string, config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	if in != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &transport{in, cluster, next} })
	}
	return config
}

// Run calls fix, and calls it again, as a kubelet or a user would, if the fault has stopped it or it has returned
// an error after meeting the fault. The fix must make its clients anew each time.
func (in *Injector) Run(ctx context.Context, fix func(context.Context) error) error {
	if in == nil {
		return fix(ctx)
	}
	for {
		runCtx, stop := context.WithCancel(ctx)
		in.mu.Lock()
		in.stop, in.down, in.triggeredThisRun = stop, false, false
		in.mu.Unlock()

		err := fix(runCtx)
		stop()

		in.mu.Lock()
		again := in.down || err != nil && in.triggeredThisRun
		in.mu.Unlock()
		if !again || ctx.Err() != nil {
			return err
		}
	}
}

// Wait returns once the fault has happened and the fix is up again. A scenario calls it after the last write that
// it always makes: [Sweep] tries none that comes later.
func (in *Injector) Wait(ctx context.Context) error {
	if in == nil {
		return nil
	}
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.waited = in.missed || in.point == nil && in.status == 0 || in.triggered && !in.down
		return in.waited, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the fault (%s): %w", in, err)
	}
	return nil
}

// Finish is Wait for a fix whose writes depend on who wins a race with Kueue. If the write at which it was to be
// stopped has not come by now, [Sweep] does not count that point. The end state must be the same in any case.
func (in *Injector) Finish(ctx context.Context) error {
	if in != nil {
		in.mu.Lock()
		in.missed = in.point != nil && !in.triggered
		in.mu.Unlock()
	}
	return in.Wait(ctx)
}

func (in *Injector) wasMissed() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.missed
}

// Cut ends the fix's requests to a cluster, watches too, and refuses new ones until restore is called.
func (in *Injector) Cut(cluster string) (restore func()) {
	in.link(cluster).cut()
	return func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		delete(in.links, cluster)
	}
}

// link is the fix's way to one cluster. Its context ends when it is cut.
type link struct {
	ctx context.Context
	cut context.CancelFunc
}

func (in *Injector) link(cluster string) *link {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.links == nil {
		in.links, in.applied, in.refused = map[string]*link{}, map[request]int{}, map[request]bool{}
	}
	if in.links[cluster] == nil {
		ctx, cut := context.WithCancel(context.Background())
		in.links[cluster] = &link{ctx, cut}
	}
	return in.links[cluster]
}
