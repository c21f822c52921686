package suite

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"
)

// The timeouts of all specs. A passing spec never reaches one, so they are sized for a busy machine.
const (
	waitTimeout   = 2 * time.Minute
	pollInterval  = 200 * time.Millisecond
	guardInterval = 200 * time.Millisecond
)

func configureWaiting() {
	gomega.SetDefaultEventuallyTimeout(waitTimeout)
	gomega.SetDefaultEventuallyPollingInterval(pollInterval)
	gomega.EnforceDefaultTimeoutsWhenUsingContexts()
}

var guards struct {
	sync.Mutex
	checks []func() error
}

// Guard fails the current spec, whatever it is waiting for, as soon as check returns an error.
func Guard(check func() error) {
	guards.Lock()
	defer guards.Unlock()
	guards.checks = append(guards.checks, check)
	ginkgo.DeferCleanup(func() {
		guards.Lock()
		defer guards.Unlock()
		guards.checks = nil
	})
}

// guarded runs a spec's body while watching the fleet and the spec's guards.
func guarded(ctx context.Context, body func(context.Context)) {
	if report := ginkgo.CurrentSpecReport(); report.LeafNodeType != types.NodeTypeIt || report.Failed() {
		body(ctx)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		// Ginkgo keeps a spec's first failure, so the cause is recorded before the body sees its context end.
		defer cancel()
		defer ginkgo.GinkgoRecover()
		ticker := time.NewTicker(guardInterval)
		defer ticker.Stop()
		for {
			checkGuards()
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
	})
	body(ctx)
}

func checkGuards() {
	if err := current.Fleet.Err(); err != nil {
		ginkgo.AbortSuite(err.Error())
	}
	guards.Lock()
	checks := slices.Clone(guards.checks)
	guards.Unlock()
	for _, check := range checks {
		if err := check(); err != nil {
			ginkgo.Fail(err.Error())
		}
	}
}
