package lane

import (
	"context"
	"errors"
	"fmt"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/poll"
)

// Close ends the links and removes all work. The Env's cleanup calls it too, and deletes the queues and the namespace.
func (l *Lane) Close(ctx context.Context) (failures error) {
	l.stop()
	for _, spoke := range l.Spokes {
		if spoke.Link == nil {
			continue
		}
		if spoke.Connection.UID != "" {
			failures = errors.Join(failures, client.IgnoreNotFound(l.Hub.Client.Delete(ctx, spoke.Connection)))
		}
		failures = errors.Join(failures, spoke.Link.Close())
	}
	return errors.Join(failures, l.removeWork(ctx))
}

// removeWork does not count on Kueue, whose failing to clean up may be what the test has found.
func (l *Lane) removeWork(ctx context.Context) error {
	return poll.Within(ctx, l.Env.Timeout, "the removal of the work in "+l.Env.Name, func(ctx context.Context) (left error) {
		for _, site := range l.Sites() {
			lists := []client.ObjectList{&batchv1.JobList{}, &kueue.WorkloadList{}}
			if l.options.Needs&PipelineRuns != 0 {
				lists[0] = &tektonv1.PipelineRunList{}
			}
			for _, list := range lists {
				left = errors.Join(left, site.removeAll(ctx, list))
			}
		}
		return left
	})
}

// removeAll returns nil if there was nothing to remove.
func (s *Site) removeAll(ctx context.Context, list client.ObjectList) (left error) {
	if err := s.Client.List(ctx, list, client.InNamespace(s.lane.Env.Name)); err != nil {
		return err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(client.Object)
		left = fmt.Errorf("%s is still on %s", title(object), s.Name)
		if _, isWorkload := object.(*kueue.Workload); isWorkload && object.GetDeletionTimestamp() != nil {
			return client.IgnoreNotFound(s.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		}
		return client.IgnoreNotFound(s.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	})
	return errors.Join(err, left)
}

// Reset readies an open lane for another test: no work, no fault, no verdict, and the given quota.
// After an error the lane must not be used again.
func (l *Lane) Reset(ctx context.Context, quota Quota) error {
	l.mu.Lock()
	l.err, l.broken, l.kept, l.ended, l.intercept = nil, "", "", make(chan struct{}), nil
	clear(l.triggers)
	for _, spoke := range l.Spokes {
		for _, f := range spoke.filters {
			close(f.lifted)
		}
		spoke.filters = nil
	}
	l.mu.Unlock()
	if l.lifetime.Err() != nil {
		return errors.New("the lane is no longer watched")
	}
	for _, site := range l.Sites() {
		if open := quota.opens(site); open != site.HasRoom() {
			l.Abort(site.setRoom(ctx, open))
		}
	}
	if !l.SpokesEmpty() || !l.Hub.Empty() {
		l.Abort(l.removeWork(ctx))
	}
	if cut := l.SpokesWhere(func(s *Site) bool { return s.Link.IsCut() || !s.Connected() }); len(cut) > 0 {
		l.Restore(ctx, cut...)
	}
	l.Await(ctx, "an empty lane", func() bool { return l.SpokesEmpty() && l.Hub.Empty() && l.CheckActive().Status == metav1.ConditionTrue })

	l.mu.Lock()
	for _, site := range l.Sites() {
		site.cutAt, site.pods = time.Time{}, map[types.UID]*corev1.Pod{}
	}
	l.subject, l.workloadName = "", ""
	l.mu.Unlock()
	l.Job = l.NewJob()
	l.restartTimeline()
	return l.Err()
}
