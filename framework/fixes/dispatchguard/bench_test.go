package dispatchguard_test

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/fixes/dispatchguard"
	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/framework/multikueue"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/link"
)

const runsInABurst, quota = 40, 10

// BenchmarkBurst sends a burst of PipelineRuns over two spokes, and counts Kueue's requests to those: first with
// embedded pipelines and no check, then with a Pipeline on the hub and the guard, of which pipelinedeps is one check.
func BenchmarkBurst(b *testing.B) {
	plainTime, plainRequests := burst(b, false)
	guardedTime, guardedRequests := burst(b, true)
	b.ReportMetric(plainRequests, "plain-requests/run")
	b.ReportMetric(guardedRequests/plainRequests, "x-requests")
	b.ReportMetric(runsInABurst/plainTime.Seconds(), "plain-runs/s")
	b.ReportMetric(plainTime.Seconds()/guardedTime.Seconds(), "x-rate")
}

func burst(b *testing.B, guarded bool) (took time.Duration, requestsPerRun float64) {
	g, ctx, l := NewWithT(b), b.Context(), planLane(b, lane.Options{Needs: lane.PipelineRuns})
	for _, site := range l.Sites() {
		site.Queue.Spec.ResourceGroups[0].Flavors[0].Resources[0].NominalQuota = *resource.NewQuantity(quota, resource.DecimalSI)
	}
	pipeline := &tekton.Pipeline{ObjectMeta: metav1.ObjectMeta{Name: "shared"}, Spec: *l.Run.Spec.PipelineSpec}
	if guarded {
		l.Add(l.Hub, pipeline)
		options := l.AddGuardCheck()
		// A link leads to no Pipelines.
		options.PipelineDeps, options.SpokeConfig = &pipelinedeps.Options{}, direct(l)
		background(b, l, func(ctx context.Context) error { return dispatchguard.Run(ctx, l.Hub.Config, options) })
	}
	g.Expect(l.Open(ctx)).To(Succeed())

	var mu sync.Mutex
	requests := map[string]int{}
	l.Intercept(func(_ context.Context, _ *lane.Site, request link.Request, after bool) {
		mu.Lock()
		defer mu.Unlock()
		if request.FromKueue && !after {
			requests[request.Verb+" "+request.Resource]++
		}
	})
	began := time.Now()
	for i := range runsInABurst {
		run := multikueue.AddRun(l.Env, l.Env.Hub, multikueue.NewRun(l.Env, fmt.Sprint("run-", i)))
		if guarded {
			run.Spec.PipelineSpec, run.Spec.PipelineRef = nil, &tekton.PipelineRef{Name: pipeline.Name}
		}
		g.Expect(l.Env.Create(ctx, run)).To(Succeed())
	}
	l.AwaitAfter(ctx, 15*time.Minute, "the burst", func() bool {
		finished := 0
		for _, workload := range l.Hub.Workloads() {
			if workload.Is(kueue.WorkloadFinished) {
				finished++
			}
		}
		return finished == runsInABurst
	})
	took = time.Since(began)
	l.Await(ctx, "empty spokes", l.SpokesEmpty)
	l.AwaitIdle(ctx)
	var runs tekton.PipelineRunList
	g.Expect(l.Err()).To(Succeed())
	g.Expect(l.Hub.Client.List(ctx, &runs, client.InNamespace(l.Env.Name))).To(Succeed())
	g.Expect(runs.Items).To(HaveEach(HaveField("IsSuccessful()", true)))

	mu.Lock()
	defer mu.Unlock()
	b.Logf("guarded=%t took %s, with these requests: %v", guarded, took, requests)
	for count := range maps.Values(requests) {
		requestsPerRun += float64(count) / runsInABurst
	}
	return took, requestsPerRun
}
