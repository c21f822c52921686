package conform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/poll"
)

const (
	// markLabel is on every object that a check creates. Its value is the workspace's name.
	markLabel = "spokeproof.dev/conform"

	fieldOwner     = client.FieldOwner("spokeproof-conform")
	requestTimeout = time.Minute
	clearTimeout   = 3 * time.Minute
)

// workspace is all that one check may create. An object is planned first, so that the user sees it before it is made.
type workspace struct {
	// name is that of its namespaces, or their prefix.
	name    string
	labels  map[string]string
	planned []*placed
	// attempted are those whose creation was sent, whatever the answer.
	attempted []*placed
	// purges remove what the fleet's own controllers made in turn.
	purges []func(context.Context) error
}

// placed is an object and its cluster.
type placed struct {
	client.Object
	cluster *fleet.Cluster
}

func (p *placed) String() string {
	kind, _ := p.cluster.Client.GroupVersionKindFor(p.Object)
	return fmt.Sprintf("%s %s on %s", kind.Kind, klog.KObj(p), p.cluster.Name)
}

func (s *session) newWorkspace() *workspace {
	return &workspace{name: "spokeproof-conform-" + rand.String(5), labels: s.NamespaceLabels}
}

func (w *workspace) plan(cluster *fleet.Cluster, object client.Object) *placed {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{markLabel: w.name}))
	p := &placed{Object: object, cluster: cluster}
	w.planned = append(w.planned, p)
	return p
}

func (w *workspace) planNamespace(cluster *fleet.Cluster, name string) *placed {
	return w.plan(cluster, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: w.labels}})
}

func (w *workspace) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.name, Name: name}
}

func (w *workspace) list() (objects []string) {
	for _, p := range w.planned {
		objects = append(objects, p.String())
	}
	return objects
}

// served returns an error unless each cluster has the API of each object that is planned for it.
func (w *workspace) served() error {
	for _, p := range w.planned {
		kind, err := p.cluster.Client.GroupVersionKindFor(p.Object)
		if err == nil {
			_, err = p.cluster.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		}
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("%s does not serve %s in %s", p.cluster.Name, kind.Kind, kind.GroupVersion())
		} else if err != nil {
			return fmt.Errorf("%s: %w", p.cluster.Name, err)
		}
	}
	return nil
}

func (w *workspace) create(ctx context.Context, objects ...*placed) error {
	for _, p := range objects {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w.attempted = append(w.attempted, p)
		// A request that was abandoned half way could be stored after the cleanup had looked.
		request, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		err := p.cluster.Client.Create(request, p.Object, fieldOwner)
		cancel()
		if err != nil {
			return fmt.Errorf("creating %s: %w", p, err)
		}
	}
	return nil
}

// clear deletes what was created, even after an interrupt, and waits until it is gone. Namespaces go last,
// as an operator may need what is in them to finalize an object.
func (w *workspace) clear(ctx context.Context) (failures error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*clearTimeout)
	defer cancel()
	for _, purge := range w.purges {
		failures = errors.Join(failures, purge(ctx))
	}
	var contents, namespaces []*placed
	for _, p := range slices.Backward(w.attempted) {
		if _, ok := p.Object.(*corev1.Namespace); ok {
			namespaces = append(namespaces, p)
		} else {
			contents = append(contents, p)
		}
	}
	for _, left := range [][]*placed{contents, namespaces} {
		failures = errors.Join(failures, poll.Within(ctx, clearTimeout, "the cleanup", func(ctx context.Context) (remaining error) {
			left = slices.DeleteFunc(left, func(p *placed) bool {
				err := w.remove(ctx, p)
				remaining = errors.Join(remaining, err)
				return err == nil
			})
			return remaining
		}))
	}
	if failures != nil {
		return fmt.Errorf("objects with the label %s=%s may be left: %w", markLabel, w.name, failures)
	}
	return nil
}

// remove returns nil once no object of ours has that name.
func (w *workspace) remove(ctx context.Context, p *placed) error {
	kind, err := p.cluster.Client.GroupVersionKindFor(p.Object)
	if err != nil {
		return err
	}
	stored := &metav1.PartialObjectMetadata{}
	stored.SetGroupVersionKind(kind)
	err = p.cluster.Client.Get(ctx, client.ObjectKeyFromObject(p), stored)
	switch {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && p.GetUID() == "":
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", p, err)
	case stored.UID != p.GetUID() && stored.Labels[markLabel] != w.name:
		return nil
	case stored.DeletionTimestamp == nil:
		err := p.cluster.Client.Delete(ctx, stored, client.Preconditions{UID: &stored.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
	}
	return fmt.Errorf("%s is still terminating, with the finalizers %v", p, stored.Finalizers)
}
