package pipelinedeps_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

const (
	onePipeline  = `spec: {tasks: [{name: a, taskSpec: {steps: [` + step + `]}}]}`
	runsInABurst = 200
)

// BenchmarkReserveToReady sends runs one at a time, each with a Pipeline of its own, and times each from the watch
// event that shows its quota on the spoke to the one that shows the check Ready. The baseline makes the least reads
// and writes that do the same, while the fleet is at rest.
func BenchmarkReserveToReady(b *testing.B) {
	const samples = 40
	s := sceneOf(b)
	s.serve(pipelinedeps.Options{})
	s.setQuota(s.other, "0")
	changes, err := s.spoke.Client.Watch(s.ctx, &kueue.WorkloadList{}, client.InNamespace(s.namespace))
	s.Expect(err).NotTo(HaveOccurred())
	defer changes.Stop()
	took := make(chan time.Duration, samples)
	go timeChecks(changes, took)

	var ours, direct []time.Duration
	for i := range samples {
		name := fmt.Sprint("run-", i)
		s.create(s.hub, "Pipeline "+name, onePipeline)
		s.submit(name, "pipelineRef: {name: "+name+"}")
		s.expect(name, reason("Succeeded"))
		s.expectGone(s.spoke, "Pipeline "+name)
		ours = append(ours, <-took)

		s.create(s.spoke, "Workload direct-"+name, "spec: {"+oneWorkload+"}")
		began := time.Now()
		s.hubRun(name)
		s.get(s.hub, "Pipeline "+name)
		s.get(s.spoke, "Pipeline "+name)
		s.create(s.spoke, "Pipeline "+name, onePipeline)
		answer := `{"status":{"admissionChecks":[{"name":"direct","state":"Ready","message":"","lastTransitionTime":"2020-01-01T00:00:00Z"}]}}`
		s.Expect(s.spoke.Client.Status().Patch(s.ctx, s.object("Workload direct-"+name, ""), client.RawPatch(types.MergePatchType, []byte(answer)))).To(Succeed())
		direct = append(direct, time.Since(began))
	}
	p95 := func(all []time.Duration) float64 {
		return slices.Sorted(slices.Values(all))[len(all)*95/100-1].Seconds()
	}
	b.ReportMetric(p95(ours)*1000, "p95-ms")
	b.ReportMetric(p95(ours)/p95(direct), "x-direct")
}

func timeChecks(changes watch.Interface, took chan<- time.Duration) {
	reserved, answered := map[types.UID]time.Time{}, map[types.UID]bool{}
	for change := range changes.ResultChan() {
		w, ok := change.Object.(*kueue.Workload)
		if !ok || answered[w.UID] || !meta.IsStatusConditionTrue(w.Status.Conditions, kueue.WorkloadQuotaReserved) {
			continue
		}
		reserved[w.UID] = cmp.Or(reserved[w.UID], time.Now())
		if checks := w.Status.AdmissionChecks; len(checks) == 1 && checks[0].State == kueue.CheckStateReady {
			answered[w.UID] = true
			took <- time.Since(reserved[w.UID])
		}
	}
}

// BenchmarkThroughput sends a burst of runs over two spokes: first with embedded pipelines and no check,
// then with a Pipeline on the hub and the fix.
func BenchmarkThroughput(b *testing.B) {
	const quota = 10
	plain := sceneOf(b)
	queues, err := tenant.Create(plain.ctx, plain.fleet, tenant.Options{Name: plain.namespace, Quota: quota})
	plain.Expect(errors.Join(err, queues.WaitActive(plain.ctx))).To(Succeed())
	baseline := plain.burst(embedded)

	s := sceneOf(b)
	var writes atomic.Int64
	counted := func(config *rest.Config) *rest.Config {
		config = rest.CopyConfig(config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, &writes} })
		return config
	}
	queues = s.queue(quota)
	s.start(counted(s.hub.Config), 0, pipelinedeps.Options{SpokeConfig: func(ctx context.Context, name string) (*rest.Config, error) {
		config, err := tenant.SpokeConfig(s.fleet)(ctx, name)
		if err != nil {
			return nil, err
		}
		return counted(config), nil
	}})
	s.Expect(queues.WaitActive(s.ctx)).To(Succeed())
	s.create(s.hub, "Pipeline p", onePipeline)
	took := s.burst("pipelineRef: {name: p}")
	for _, spoke := range s.fleet.Spokes {
		s.expectGone(spoke, "Pipeline p")
	}
	b.ReportMetric(runsInABurst/took.Seconds(), "runs/s")
	b.ReportMetric(baseline.Seconds()/took.Seconds(), "x-embedded-throughput")
	b.ReportMetric(float64(writes.Load())/runsInABurst, "writes/run")
}

// burst returns how long the runs took to succeed, once the spokes are empty again.
func (s *scene) burst(spec string) time.Duration {
	ctx, cancel := context.WithTimeout(s.ctx, 20*time.Minute)
	defer cancel()
	changes, err := s.hub.Client.Watch(ctx, &tekton.PipelineRunList{}, client.InNamespace(s.namespace))
	s.Expect(err).NotTo(HaveOccurred())
	ended := make(chan map[string]bool, 1)
	go func() {
		succeeded := map[string]bool{}
		for change := range changes.ResultChan() {
			if run, ok := change.Object.(*tekton.PipelineRun); ok && run.IsDone() {
				if succeeded[run.Name] = run.IsSuccessful(); len(succeeded) == runsInABurst {
					break
				}
			}
		}
		ended <- succeeded
	}()
	began := time.Now()
	for i := range runsInABurst {
		s.submit(fmt.Sprint("run-", i), spec)
	}
	s.Expect(<-ended).To(And(HaveLen(runsInABurst), HaveEach(true)))
	took := time.Since(began)
	for _, spoke := range s.fleet.Spokes {
		s.Eventually(s.workloads).WithArguments(spoke).Should(BeEmpty())
	}
	return took
}

type writeCounter struct {
	next   http.RoundTripper
	writes *atomic.Int64
}

func (c writeCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		c.writes.Add(1)
	}
	return c.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go close the idle connections beneath.
func (c writeCounter) WrappedRoundTripper() http.RoundTripper { return c.next }
