package lane

import (
	"context"
	"fmt"
	"reflect"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

type objectKey struct {
	kind reflect.Type
	name string
}

type change struct {
	site    *Site
	object  client.Object
	deleted bool
}

// observe watches the lane's objects until lifetime ends, over connections that no test cuts.
func (l *Lane) observe(ctx, lifetime context.Context) error {
	changes := make(chan change, 256)
	follow := func(site *Site, list client.ObjectList, selection client.ListOption) error {
		// Any version will do for a start, as none of the objects exists yet.
		watcher, err := site.Client.Watch(lifetime, list, selection, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
		if err != nil {
			return fmt.Errorf("watching %s: %w", site.Name, err)
		}
		go l.forward(lifetime, site, watcher, changes)
		return nil
	}
	defer context.AfterFunc(ctx, l.stop)()
	for _, site := range l.Sites() {
		lists := []client.ObjectList{&kueue.WorkloadList{}, &batchv1.JobList{}, &corev1.PodList{}}
		if l.options.Needs&PipelineRuns != 0 {
			lists = append(lists, &tektonv1.PipelineRunList{})
		}
		for _, list := range lists {
			if err := follow(site, list, client.InNamespace(l.Env.Name)); err != nil {
				return err
			}
		}
		if site.Connection != nil {
			if err := follow(l.Hub, &kueue.MultiKueueClusterList{}, client.MatchingFields{metav1.ObjectNameField: site.connectionName}); err != nil {
				return err
			}
		}
	}
	go func() {
		for {
			select {
			case <-lifetime.Done():
				return
			case c := <-changes:
				l.store(c)
				l.fire()
			}
		}
	}()
	if l.Check == nil {
		return nil
	}
	return follow(l.Hub, &kueue.AdmissionCheckList{}, client.MatchingFields{metav1.ObjectNameField: l.Check.Name})
}

func (l *Lane) forward(lifetime context.Context, site *Site, watcher watch.Interface, changes chan<- change) {
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		object, ok := event.Object.(client.Object)
		if !ok {
			break
		}
		select {
		case changes <- change{site, object, event.Type == watch.Deleted}:
		case <-lifetime.Done():
		}
	}
	if lifetime.Err() == nil {
		l.stop()
		l.Abort(fmt.Errorf("a watch on %s broke, so the test may have missed a change", site.Name))
	}
}

func (l *Lane) store(c change) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := objectKey{reflect.TypeOf(c.object), c.object.GetName()}
	before, after := "", l.describe(c.object)
	if old := c.site.objects[key]; old != nil {
		before = l.describe(old)
	}
	if c.site.objects[key] = c.object; c.deleted {
		delete(c.site.objects, key)
		after = title(c.object) + " is deleted"
	}
	if pod, ok := c.object.(*corev1.Pod); ok {
		c.site.pods[pod.UID] = pod
	}
	l.findWorkload()
	if after != before {
		l.lastChange = time.Now()
		l.record(c.site.Name, after)
	}
}

// findWorkload remembers the name of the subject's Workload, which its copies keep when the hub's is gone.
func (l *Lane) findWorkload() {
	for _, object := range l.Hub.objects {
		if workload, ok := object.(*kueue.Workload); ok {
			if owner := metav1.GetControllerOfNoCopy(workload); owner != nil && owner.UID == l.subject {
				l.workloadName = workload.Name
			}
		}
	}
}

// stored returns a site's object of one name, or an empty one. Callers must not change it.
func stored[T any, P interface {
	*T
	client.Object
}](s *Site, name string) P {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	if object, found := s.objects[objectKey{reflect.TypeFor[P](), name}].(P); found {
		return object
	}
	return new(T)
}
