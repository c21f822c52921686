package lane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/internal/upstream"
)

const (
	urgent         = "urgent"
	urgentPriority = 1000
)

// NewWorkload returns a Workload with no job, of the same size as the lane's Job.
func (l *Lane) NewWorkload(name string) *kueue.Workload {
	return &kueue.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: l.Env.Name, Name: name}, Spec: kueue.WorkloadSpec{
		QueueName: kueue.LocalQueueName(l.Env.Name),
		PodSets:   []kueue.PodSet{{Name: kueue.DefaultPodSetName, Count: 1, Template: l.NewNamesake().Spec.Template}},
	}}
}

// AddPreemptor declares work of a higher priority than the Job, for [Lane.Preempt]. It never starts a pod.
func (s *Site) AddPreemptor() {
	l := s.lane
	if s != l.Hub {
		workload := l.NewWorkload(urgent)
		workload.Spec.Priority, s.preemptor = new(int32(urgentPriority)), workload
		l.Env.Add(s.Cluster, workload)
		return
	}
	// MultiKueue would reject a Workload with no job. This Job holds the hub's quota, and no spoke has its LocalQueue.
	if s.preemptor == nil {
		l.Add(s, &kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: l.Env.Name}, Value: urgentPriority},
			&kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Name: urgent}, Spec: kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(l.Env.Name)}})
	}
	job := l.NewJob()
	job.Name, job.Labels = urgent, map[string]string{kueueconstants.QueueLabel: urgent, kueueconstants.WorkloadPriorityClassLabel: l.Env.Name}
	s.preemptor = job
	l.Env.Add(s.Cluster, job)
}

// Preemptor returns the site's Workload of that work.
func (s *Site) Preemptor() Workload {
	for _, workload := range s.Workloads() {
		if ptr.Deref(workload.Spec.Priority, 0) == urgentPriority {
			return workload
		}
	}
	return Workload{&kueue.Workload{}}
}

// Preempt creates a site's preemptor. It takes all the quota of the site's own queue, until remove is called.
func (l *Lane) Preempt(ctx context.Context, site *Site) (remove func(context.Context)) {
	preemptor := site.preemptor
	l.Do("queue work of a higher priority on "+site.Name, func() error { return l.Env.Create(ctx, preemptor) })
	return func(ctx context.Context) {
		l.Do("remove that work from "+site.Name, func() error {
			return client.IgnoreNotFound(site.Client.Delete(ctx, preemptor, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		})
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
