package explore

import (
	"io"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
)

// BenchmarkTrials runs a round of the planner's plans on one fleet, and then an even sample of them on a new fleet each.
// Both times include starting and ending the fleets.
func BenchmarkTrials(b *testing.B) {
	const sample = 6
	g, ctx := NewWithT(b), b.Context()
	perHour := func(use func(*exploration)) float64 {
		began := time.Now()
		f, err := fleet.Up(ctx, fleet.Options{Provider: "local", Needs: catalog.Needs{ShortTimeouts: true}, Progress: io.Discard})
		g.Expect(err).To(Succeed())
		e, err := newExploration(ctx, f, Options{})
		if err == nil {
			use(e)
		}
		g.Expect(f.Down(ctx), err).To(Succeed())
		b.Logf("%d trials in %s, with no verdict: %v", e.report.Trials, time.Since(began).Round(time.Second), e.report.Inconclusive)
		return float64(e.report.Trials) / time.Since(began).Hours()
	}

	var plans []Plan
	shared := perHour(func(e *exploration) {
		planner := newPlanner(1, maxSteps)
		for i, out := range e.run(ctx, ordinaryPlans(), false, nil) {
			planner.learn(ordinaryPlans()[i], out)
		}
		plans = planner.next(batchesPerRestart*cap(e.pool.slots), "")
		e.run(ctx, plans, false, nil)
	})
	var hoursAlone float64
	for i := range sample {
		hoursAlone += 1 / perHour(func(e *exploration) { e.run(ctx, plans[i*len(plans)/sample:][:1], false, nil) })
	}
	b.ReportMetric(shared, "trials/h")
	b.ReportMetric(shared/(sample/hoursAlone), "x-new-fleets")
}
