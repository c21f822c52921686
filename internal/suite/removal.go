package suite

import (
	"context"
	"errors"
	"os"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Leaving is true when specs leave their objects on the fleet.
func Leaving() bool { return os.Getenv(LeaveVariable) == "true" }

// DeferRemoval is DeferCleanup for what removes a spec's objects from the fleet.
func DeferRemoval(remove func(context.Context) error) {
	ginkgo.GinkgoHelper()
	if !Leaving() {
		ginkgo.DeferCleanup(remove)
	}
}

var lastRemovals []func(context.Context) error

// RemoveLast puts off a costly removal until this process has run its last spec.
func RemoveLast(remove func(context.Context) error) { lastRemovals = append(lastRemovals, remove) }

func removeLast(ctx ginkgo.SpecContext) {
	var failures error
	for _, remove := range lastRemovals {
		failures = errors.Join(failures, remove(ctx))
	}
	gomega.Expect(failures).To(gomega.Succeed())
}
