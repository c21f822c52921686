package dispatchguard_test

import (
	"context"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/suite/fleettest"
)

// The fleet has Kueue's usual timeouts and concurrency, as a user's does.
func TestMain(m *testing.M) { fleettest.Main(m, catalog.Needs{Pipelines: true}) }

// planLane returns a lane with links of its own, which is removed after the test.
func planLane(t testing.TB, options lane.Options) *lane.Lane {
	t.Helper()
	g, f := NewWithT(t), fleettest.Fleet(t)
	env := &scenario.Env{
		Name: fleettest.Namespace(t, f.Clusters()...), Hub: f.Hub, Spokes: f.Spokes, RelayAddress: "127.0.0.1", Image: fleet.ShellImage,
		Timeout: 2 * time.Minute, GracePeriod: 2 * time.Minute, Logf: t.Logf,
		Defer: func(cleanup func(context.Context) error) {
			t.Cleanup(func() { g.Expect(cleanup(context.WithoutCancel(t.Context()))).To(Succeed()) })
		},
	}
	options.Needs |= lane.Links
	l, err := lane.Plan(t.Context(), env, options)
	g.Expect(err).To(Succeed())
	return l
}

// background runs a fix until the test ends.
func background(t testing.TB, l *lane.Lane, run func(context.Context) error) {
	var running sync.WaitGroup
	running.Go(func() { l.Abort(run(t.Context())) })
	t.Cleanup(running.Wait)
}

// direct returns the spokes as their administrator reaches them.
func direct(l *lane.Lane) func(context.Context, string) (*rest.Config, error) {
	return func(_ context.Context, name string) (*rest.Config, error) {
		return l.SpokesWhere(func(s *lane.Site) bool { return s.NameOnHub() == name })[0].Config, nil
	}
}
