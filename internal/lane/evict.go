package lane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/upstream"
)

// Preemptor is the name of the Workload that [Lane.Preempt] creates.
const Preemptor = "urgent"

// NewWorkload returns a Workload with no job, of the same size as the lane's Job.
func (l *Lane) NewWorkload(name string) *kueue.Workload {
	return &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: l.Env.Name, Name: name}, Spec: kueue.WorkloadSpec{
		QueueName: kueue.LocalQueueName(l.Env.Name),
		PodSets:   []kueue.PodSet{{Name: kueue.DefaultPodSetName, Count: 1, Template: l.NewNamesake().Spec.Template}},
	}}
}

// AddPreemptor declares a Workload of a higher priority than the Job, for [Lane.Preempt].
func (s *Site) AddPreemptor() {
	s.preemptor = s.lane.NewWorkload(Preemptor)
	s.preemptor.Spec.Priority = new(int32(1000))
	s.lane.Env.Add(s.Cluster, s.preemptor)
}

// Preempt creates a site's preemptor. It takes all the quota of the site's own queue, until remove is called.
func (l *Lane) Preempt(ctx context.Context, site *Site) (remove func(context.Context)) {
	preemptor := site.preemptor
	l.Do("queue work of a higher priority on "+site.Name, func() error { return l.Env.Create(ctx, preemptor) })
	return func(ctx context.Context) {
		l.Do("remove that work from "+site.Name, func() error { return client.IgnoreNotFound(site.Client.Delete(ctx, preemptor)) })
	}
}

// StopQueue sets the stop policy of a site's LocalQueue. With HoldAndDrain, that evicts what the site has admitted.
func (l *Lane) StopQueue(ctx context.Context, site *Site, policy kueue.StopPolicy) {
	queue := &kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: l.Env.Name, Name: l.Env.Name}}
	Edit(ctx, site, "set the stopPolicy of the LocalQueue on "+site.Name+" to "+string(policy), queue, func(queue *kueue.LocalQueue) {
		queue.Spec.StopPolicy = &policy
	})
}

// SetActive deactivates or reactivates the hub's Workload, as "kueuectl stop" and "kueuectl resume" do.
func (l *Lane) SetActive(ctx context.Context, active bool) {
	what := map[bool]string{true: "reactivate", false: "deactivate"}[active] + " the hub's Workload"
	Edit(ctx, l.Hub, what, l.Hub.Workload().Workload, func(workload *kueue.Workload) { workload.Spec.Active = &active })
}

// Nominate offers the hub's Workload to spokes, as an external dispatcher would.
func (l *Lane) Nominate(ctx context.Context, spokes ...*Site) {
	var names []string
	for _, spoke := range spokes {
		names = append(names, spoke.NameOnHub())
	}
	l.Await(ctx, "quota on the hub", func() bool { return l.Hub.Workload().HasQuota() })
	l.Do("nominate "+l.spokeNames(names...), func() error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			return upstream.ApplyAsDispatcher(ctx, l.Hub.Client, l.Hub.Workload().Workload, map[string]any{"nominatedClusterNames": names})
		})
	})
}
