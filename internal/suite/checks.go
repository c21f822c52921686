package suite

import (
	"context"

	"github.com/onsi/ginkgo/v2"
)

var afterEach []func(context.Context)

// CheckAfterEach has check run after each spec that passes, and before its cleanup, for as long as
// the calling node's cleanup is pending.
func CheckAfterEach(check func(context.Context)) {
	afterEach = append(afterEach, check)
	ginkgo.DeferCleanup(func() { afterEach = nil })
}

func runChecks(ctx ginkgo.SpecContext) {
	if ginkgo.CurrentSpecReport().Failed() {
		return
	}
	for _, check := range afterEach {
		check(ctx)
	}
}
