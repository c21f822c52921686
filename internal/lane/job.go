package lane

import (
	"context"
	"fmt"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/framework/multikueue"
	"github.com/spokeproof/spokeproof/internal/kube"
)

// Name is that of the lane's Job or PipelineRun.
const Name = "work"

const (
	// markLabel is on each pod, so that one of an earlier Job of the same name cannot pass for a run of the present one.
	markLabel         = "spokeproof.dev/submission"
	touchedAnnotation = "spokeproof.dev/touched"
)

// NewJob returns a Job as a user would write it, whose one pod runs until [Lane.EndPods].
func (l *Lane) NewJob() *batchv1.Job {
	job := multikueue.NewJob(l.Env, Name)
	job.Labels = map[string]string{kueueconstants.QueueLabel: l.Env.Name}
	pod := &job.Spec.Template
	pod.Annotations = map[string]string{kube.HoldAnnotation: "true"}
	pod.Spec.TerminationGracePeriodSeconds, pod.Spec.AutomountServiceAccountToken = new(int64(1)), new(false)
	pod.Spec.Volumes = []corev1.Volume{{Name: "exit", VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
		Items: []corev1.DownwardAPIVolumeFile{{Path: "code", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + kube.ExitAnnotation + "']"}}},
	}}}}
	container := &pod.Spec.Containers[0]
	container.Name, container.VolumeMounts = "wait", []corev1.VolumeMount{{Name: "exit", MountPath: "/exit"}}
	container.Command = []string{"sh", "-c", `until [ -s /exit/code ]; do sleep 1; done; exit "$(cat /exit/code)"`}
	return job
}

// NewNamesake returns a Job of the lane's name that has nothing to do with Kueue, and starts no pod.
func (l *Lane) NewNamesake() *batchv1.Job {
	job := multikueue.NewJob(l.Env, Name)
	job.Spec.Suspend = new(true)
	return job
}

// Do records what the test does, and does it unless the test has ended. An error leaves the test with no verdict.
func (l *Lane) Do(what string, do func() error) {
	if l.Ended() {
		return
	}
	l.mu.Lock()
	l.record("", what)
	l.mu.Unlock()
	l.Env.Logf("%s", what)
	if err := do(); err != nil {
		l.Abort(fmt.Errorf("trying to %s: %w", what, err))
	}
}

// Submit creates the Job on the hub. After a Delete, it creates another of the same name.
func (l *Lane) Submit(ctx context.Context) {
	if l.Job.UID != "" {
		ttl, completions := l.Job.Spec.TTLSecondsAfterFinished, l.Job.Spec.Completions
		l.Job = l.NewJob()
		l.Job.Spec.TTLSecondsAfterFinished, l.Job.Spec.Completions = ttl, completions
	}
	if l.Env.Find(l.Job).Cluster == nil {
		l.Env.Add(l.Hub.Cluster, l.Job)
	}
	l.Do("submit the Job", func() error {
		l.mu.Lock()
		l.submissions++
		l.mark = strconv.Itoa(l.submissions)
		l.Job.Spec.Template.Labels = map[string]string{markLabel: l.mark}
		l.mu.Unlock()
		return l.submit(ctx, l.Job)
	})
	l.Forbid("the Job ran on two spokes at once", l.runsTwice)
}

// SubmitRun creates the PipelineRun on the hub.
func (l *Lane) SubmitRun(ctx context.Context) {
	l.Do("submit the PipelineRun", func() error { return l.submit(ctx, l.Run) })
}

func (l *Lane) submit(ctx context.Context, object client.Object) error {
	err := l.Env.Create(ctx, object)
	l.mu.Lock()
	l.subject, l.workloadName = object.GetUID(), ""
	l.findWorkload()
	l.mu.Unlock()
	l.fire()
	return err
}

// Start submits the Job, waits until it is Running, and returns its spoke.
func (l *Lane) Start(ctx context.Context) *Site {
	l.Submit(ctx)
	l.Await(ctx, "the Job to run", l.Running)
	return l.Host()
}

// Offer submits the Job, and waits until each spoke has a copy of its Workload.
func (l *Lane) Offer(ctx context.Context) {
	l.Submit(ctx)
	l.Await(ctx, "a copy on each spoke", func() bool { return l.Copies() == len(l.Spokes) })
}

// AwaitFirstChoice waits until the hub has committed to spoke A, or a check there has said why it must not.
func (l *Lane) AwaitFirstChoice(ctx context.Context) {
	l.Await(ctx, l.A.Name+" to win the Workload, or to hold it back", func() bool {
		return l.A.Workload().Admitted() && l.Copies() == 1 || l.A.Workload().Held()
	})
}

// Delete deletes the hub's Job, and waits until it is gone.
func (l *Lane) Delete(ctx context.Context, cascade metav1.DeletionPropagation) {
	l.Do(fmt.Sprintf("delete the hub's Job, with the propagation policy %s", cascade), func() error {
		return client.IgnoreNotFound(l.Hub.Client.Delete(ctx, l.Job, client.PropagationPolicy(cascade)))
	})
	l.Await(ctx, "the hub's Job to go", func() bool { return !l.Hub.Job().Exists() })
}

// EndPods has the live pods on a spoke exit with a code.
func (l *Lane) EndPods(ctx context.Context, spoke *Site, code int) {
	l.Do(fmt.Sprintf("have the pod on %s exit with %d", spoke.Name, code), func() error {
		for _, pod := range spoke.LivePods() {
			if err := annotate(ctx, spoke, &corev1.Pod{}, pod.Name, kube.ExitAnnotation, strconv.Itoa(code)); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	})
}

// annotate takes an empty object for its kind.
func annotate(ctx context.Context, site *Site, object client.Object, name, key, value string) error {
	object.SetName(name)
	if namespaced, _ := site.Client.IsObjectNamespaced(object); namespaced {
		object.SetNamespace(site.lane.Env.Name)
	}
	return site.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)))
}

// Edit records what the test does, and changes the latest version of one of a site's objects.
func Edit[T client.Object](ctx context.Context, site *Site, what string, object T, change func(T)) {
	site.lane.Do(what, func() error { return update(ctx, site, object, false, change) })
}
