// Package follow streams every state of one object, through broken connections and expired watches.
//
// Polling will not do for a teardown, whose verdict may stand for only the moment before its
// object goes.
package follow

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pause keeps a server that is down, or that ends every watch at once, from being hammered.
const pause = 500 * time.Millisecond

// State is one state of the object.
type State struct {
	// Object is nil while none exists.
	Object *unstructured.Unstructured
	// Gap is true when states before this one may have been lost to an expired watch.
	Gap bool
	// Err ends the stream. It is set only when the server refuses the caller.
	Err error
}

// Object returns the object as it is now, or nil, and streams its later states until ctx ends.
// The channel is never closed.
func Object(ctx context.Context, c client.WithWatch, kind schema.GroupVersionKind, key types.NamespacedName) (*unstructured.Unstructured, <-chan State, error) {
	f := &follower{client: c, kind: kind, key: key, states: make(chan State)}
	current, err := f.list(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the %s: %w", kind.Kind, err)
	}
	go f.run(ctx)
	return current, f.states, nil
}

type follower struct {
	client  client.WithWatch
	kind    schema.GroupVersionKind
	key     types.NamespacedName
	states  chan State
	version string // where the next watch resumes; empty once that has expired
}

func (f *follower) run(ctx context.Context) {
	for {
		switch err := f.watch(ctx); {
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			f.send(ctx, State{Err: fmt.Errorf("watching the %s: %w", f.kind.Kind, err)})
			return
		case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
			f.version = ""
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (f *follower) watch(ctx context.Context) error {
	if f.version == "" {
		current, err := f.list(ctx)
		if err != nil {
			return err
		}
		f.send(ctx, State{Object: current, Gap: true})
	}
	from := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: f.version, AllowWatchBookmarks: true}}
	watcher, err := f.client.Watch(ctx, f.newList(), from, client.InNamespace(f.key.Namespace), f.byName())
	if err != nil {
		return err
	}
	defer watcher.Stop()
	defer context.AfterFunc(ctx, watcher.Stop)()

	for event := range watcher.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		f.version = obj.GetResourceVersion()
		if event.Type != watch.Bookmark {
			f.send(ctx, State{Object: obj})
		}
		if event.Type == watch.Deleted {
			f.send(ctx, State{})
		}
	}
	return nil
}

func (f *follower) list(ctx context.Context) (*unstructured.Unstructured, error) {
	list := f.newList()
	if err := f.client.List(ctx, list, client.InNamespace(f.key.Namespace), f.byName()); err != nil {
		return nil, err
	}
	f.version = list.GetResourceVersion()
	if len(list.Items) == 0 {
		return nil, nil
	}
	return &list.Items[0], nil
}

func (f *follower) send(ctx context.Context, state State) {
	select {
	case f.states <- state:
	case <-ctx.Done():
	}
}

func (f *follower) byName() client.ListOption {
	return client.MatchingFields{"metadata.name": f.key.Name}
}

func (f *follower) newList() *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(f.kind.GroupVersion().WithKind(f.kind.Kind + "List"))
	return list
}
