package lane

import (
	"slices"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/kube"
)

// Workload is one as it was last seen. One that does not exist is empty.
type Workload struct{ *kueue.Workload }

// Workload returns the site's Workload, or its copy, for what was last submitted.
func (s *Site) Workload() Workload {
	s.lane.mu.Lock()
	name := s.lane.workloadName
	s.lane.mu.Unlock()
	return s.WorkloadNamed(name)
}

// WorkloadNamed returns any Workload of the site.
func (s *Site) WorkloadNamed(name string) Workload { return Workload{stored[kueue.Workload](s, name)} }

// Workloads returns all that the site has.
func (s *Site) Workloads() (all []Workload) {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	for _, object := range s.objects {
		if workload, ok := object.(*kueue.Workload); ok {
			all = append(all, Workload{workload})
		}
	}
	return all
}

// Exists reports whether there is one.
func (w Workload) Exists() bool { return w.UID != "" }

// Is reports whether a condition is true.
func (w Workload) Is(condition string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}

// Reason returns that of a condition, or "".
func (w Workload) Reason(condition string) string {
	return ptr.Deref(meta.FindStatusCondition(w.Status.Conditions, condition), metav1.Condition{}).Reason
}

// HasQuota reports whether it counts against its queue.
func (w Workload) HasQuota() bool {
	return w.Is(kueue.WorkloadQuotaReserved) && !w.Is(kueue.WorkloadFinished)
}

// Admitted reports whether it may run.
func (w Workload) Admitted() bool { return w.Is(kueue.WorkloadAdmitted) }

// LacksQuota reports whether the scheduler has tried it, and found no room.
func (w Workload) LacksQuota() bool {
	return meta.IsStatusConditionFalse(w.Status.Conditions, kueue.WorkloadQuotaReserved)
}

// Held reports whether it has quota, and the controller of a check has said why it must wait.
func (w Workload) Held() bool {
	return w.HasQuota() && slices.ContainsFunc(w.Status.AdmissionChecks, func(check kueue.AdmissionCheckState) bool {
		return check.State == kueue.CheckStatePending && check.Message != ""
	})
}

// Spoke returns the hub's name for the spoke that it was given to, or "".
func (w Workload) Spoke() string { return ptr.Deref(w.Status.ClusterName, "") }

// Nominates reports whether it is on offer to a spoke.
func (w Workload) Nominates(spoke *Site) bool {
	return slices.Contains(w.Status.NominatedClusterNames, spoke.NameOnHub())
}

// Evictions returns how often it has been evicted.
func (w Workload) Evictions() (n int) {
	for _, eviction := range ptr.Deref(w.Status.SchedulingStats, kueue.SchedulingStats{}).Evictions {
		n += int(eviction.Count)
	}
	return n
}

// ReadyChecks returns how many of its checks are Ready.
func (w Workload) ReadyChecks() (n int) {
	for _, check := range w.Status.AdmissionChecks {
		if check.State == kueue.CheckStateReady {
			n++
		}
	}
	return n
}

func (w Workload) check(name string) *kueue.AdmissionCheckState {
	for i := range w.Status.AdmissionChecks {
		if check := &w.Status.AdmissionChecks[i]; string(check.Name) == name {
			return check
		}
	}
	return nil
}

// Job is one as it was last seen. One that does not exist is empty.
type Job struct{ *batchv1.Job }

// Job returns the site's Job of the lane's name, whoever made it.
func (s *Site) Job() Job { return Job{stored[batchv1.Job](s, Name)} }

// Exists reports whether there is one.
func (j Job) Exists() bool { return j.UID != "" }

// Has reports whether a condition is true.
func (j Job) Has(condition batchv1.JobConditionType) bool {
	return slices.ContainsFunc(j.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == condition && c.Status == corev1.ConditionTrue })
}

// Complete reports whether it has succeeded.
func (j Job) Complete() bool { return j.Has(batchv1.JobComplete) }

// Finished reports whether it has succeeded or failed.
func (j Job) Finished() bool { return j.Complete() || j.Has(batchv1.JobFailed) }

// Suspended reports whether it is told to have no pods.
func (j Job) Suspended() bool { return ptr.Deref(j.Spec.Suspend, false) }

// Mark tells one submission from another of the same name. It is "" for a Job that the lane did not submit.
func (j Job) Mark() string { return j.Spec.Template.Labels[markLabel] }

// Mark returns that of the Job that was last submitted.
func (l *Lane) Mark() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.mark
}

// Run returns the site's PipelineRun, or an empty one.
func (s *Site) Run() *tektonv1.PipelineRun { return stored[tektonv1.PipelineRun](s, Name) }

// Empty reports whether the site has no Workload, job or pod.
func (s *Site) Empty() bool {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	for _, object := range s.objects {
		if object.GetNamespace() != "" {
			return false
		}
	}
	return true
}

// Pods returns every pod that the last submitted Job has had on the site, whether or not it still exists.
func (s *Site) Pods() (pods []*corev1.Pod) {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	for _, pod := range s.pods {
		if pod.Labels[markLabel] == s.lane.mark {
			pods = append(pods, pod)
		}
	}
	return pods
}

// LivePods returns the site's pods, of any submission, that have neither ended nor been deleted.
func (s *Site) LivePods() (pods []*corev1.Pod) {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	for _, object := range s.objects {
		if pod, ok := object.(*corev1.Pod); ok && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			pods = append(pods, pod)
		}
	}
	return pods
}

// ToldToEnd reports whether a pod has been given its exit code.
func ToldToEnd(pod *corev1.Pod) bool { return pod.Annotations[kube.ExitAnnotation] != "" }

// PodsToldToEnd reports whether all live pods have been.
func (s *Site) PodsToldToEnd() bool {
	return !slices.ContainsFunc(s.LivePods(), func(pod *corev1.Pod) bool { return !ToldToEnd(pod) })
}

// Runs reports whether a pod of the last submitted Job is running on the site, and meant to.
func (s *Site) Runs() bool {
	job := s.Job()
	return job.Exists() && job.Mark() == s.lane.Mark() && !job.Suspended() && slices.ContainsFunc(s.LivePods(), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && metav1.IsControlledBy(pod, job)
	})
}

// Active returns the Active condition of the hub's connection to the spoke, or an empty one.
func (s *Site) Active() metav1.Condition {
	conditions := stored[kueue.MultiKueueCluster](s.lane.Hub, s.connectionName).Status.Conditions
	return ptr.Deref(meta.FindStatusCondition(conditions, kueue.MultiKueueClusterActive), metav1.Condition{})
}

// Connected reports whether the hub says that it reaches the spoke.
func (s *Site) Connected() bool { return s.Active().Status == metav1.ConditionTrue }

// Disconnected reports whether the hub says that it does not.
func (s *Site) Disconnected() bool { return s.Active().Status == metav1.ConditionFalse }

// CheckActive returns the Active condition of the lane's MultiKueue check, or an empty one.
func (l *Lane) CheckActive() metav1.Condition {
	conditions := stored[kueue.AdmissionCheck](l.Hub, l.Check.Name).Status.Conditions
	return ptr.Deref(meta.FindStatusCondition(conditions, kueue.AdmissionCheckActive), metav1.Condition{})
}

// SpokesWhere returns the spokes of which something holds.
func (l *Lane) SpokesWhere(holds func(*Site) bool) []*Site {
	return slices.DeleteFunc(slices.Clone(l.Spokes), func(s *Site) bool { return !holds(s) })
}

// Copies returns how many spokes have a copy of the Workload.
func (l *Lane) Copies() int {
	return len(l.SpokesWhere(func(s *Site) bool { return s.Workload().Exists() }))
}

// SpokesEmpty reports whether no spoke has a Workload, job or pod.
func (l *Lane) SpokesEmpty() bool { return len(l.SpokesWhere((*Site).Empty)) == len(l.Spokes) }

// Host returns the first spoke on which the Job runs, or A if there is none.
func (l *Lane) Host() *Site { return append(l.SpokesWhere((*Site).Runs), l.A)[0] }

// Started reports whether the Job runs on a spoke.
func (l *Lane) Started() bool { return l.Host().Runs() }

// Running reports whether the Job runs on a spoke, and the hub shows that.
func (l *Lane) Running() bool {
	job, timeout := l.Hub.Job(), l.WorkerLostTimeout()
	// If the pod is ready before the hub's Job has started, MultiKueue copies that only after workerLostTimeout.
	counted := ptr.Deref(job.Status.Ready, 0) > 0 || timeout == 0 || timeout > time.Minute
	return l.Started() && l.Hub.Workload().Admitted() && l.Hub.Workload().Spoke() != "" && !job.Suspended() && counted
}

// RunningOn returns the condition that the Job is Running, and that the hub has given it to one spoke.
func (l *Lane) RunningOn(spoke *Site) func() bool {
	return func() bool { return l.Running() && spoke.Runs() && l.Hub.Workload().Spoke() == spoke.NameOnHub() }
}

// Complete reports whether the hub's Job has succeeded.
func (l *Lane) Complete() bool { return l.Hub.Job().Complete() }

// runsTwice reports whether the Job runs on two spokes, though the hub could have told both to stop.
func (l *Lane) runsTwice() bool {
	return len(l.SpokesWhere(func(s *Site) bool { return s.Runs() && !s.WasCut() })) > 1
}
