package admissioncheck

import (
	"context"
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/hubrun"
	"github.com/spokeproof/spokeproof/internal/fixes/supply"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

var pipelineRunKind = tekton.SchemeGroupVersion.WithKind("PipelineRun")

// A candidate is work that has quota on a spoke which the hub has nominated.
type candidate struct {
	clone, original *kueue.Workload
	// run is nil unless the work is a PipelineRun, and its dependencies are looked after.
	run *tekton.PipelineRun
	// sent is set once the spoke is seen to have the job that MultiKueue made for this work.
	sent bool
}

// job returns the kind and name of what MultiKueue will create. The kind is empty for a Workload of several objects.
func (c *candidate) job() (schema.GroupVersionKind, client.ObjectKey) {
	owner := metav1.GetControllerOfNoCopy(c.original)
	if owner == nil {
		return schema.GroupVersionKind{}, client.ObjectKey{}
	}
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind), client.ObjectKey{Namespace: c.original.Namespace, Name: owner.Name}
}

// A check is one condition on which a spoke may admit. Its outcome is settled if the condition holds.
type check func(context.Context, *candidate) (supply.Outcome, error)

// judge runs the checks until one holds the work back. It otherwise returns what the dependencies' check has noticed.
func (s *server) judge(ctx context.Context, c *candidate) (passed supply.Outcome, _ error) {
	var checks []check
	add := func(on bool, c check) {
		if on {
			checks = append(checks, c)
		}
	}
	add(s.Guard, s.hubIsConnected)
	add(true, s.nameIsFree)
	add(c.run != nil, s.dependenciesAreInPlace)
	// A spoke's policy may accept a run only once its dependencies are there.
	add(s.Guard, s.spokeAccepts)
	for _, check := range checks {
		outcome, err := check(ctx, c)
		if err != nil || len(outcome.Blocked)+len(outcome.Waiting) > 0 {
			return outcome, err
		}
		passed.Notices = append(passed.Notices, outcome.Notices...)
	}
	return passed, nil
}

// hubIsConnected keeps a spoke from admitting while Kueue cannot see that, even if we can.
func (s *server) hubIsConnected(ctx context.Context, _ *candidate) (supply.Outcome, error) {
	var cluster kueue.MultiKueueCluster
	err := s.Hub.Cache.Get(ctx, client.ObjectKey{Name: s.spokeName}, &cluster)
	if err != nil || meta.IsStatusConditionTrue(cluster.Status.Conditions, kueue.MultiKueueClusterActive) {
		return supply.Outcome{}, err
	}
	return supply.Outcome{Waiting: []string{"the hub's Kueue has no connection to this spoke"}, Poll: true}, nil
}

// nameIsFree blocks work if the spoke has another job of its name. MultiKueue looks for such a job only after it
// has dropped the other spokes. It then waits for that job to go or, if it once sent it, takes it for the new one.
func (s *server) nameIsFree(ctx context.Context, c *candidate) (supply.Outcome, error) {
	kind, key := c.job()
	if kind.Empty() {
		return supply.Outcome{}, nil
	}
	existing := &metav1.PartialObjectMetadata{}
	existing.SetGroupVersionKind(kind)
	err := s.spoke.Get(ctx, key, existing)
	if err == nil {
		c.sent, err = s.sentFor(ctx, existing, c)
	}
	if apierrors.IsNotFound(err) || c.sent || apierrors.IsForbidden(err) && c.run == nil {
		return supply.Outcome{}, nil
	}
	reason := fmt.Sprintf("the spoke already has another %s %s: delete that, or use another name", kind.Kind, key)
	if err != nil {
		reason = fmt.Sprintf("%s %s cannot be looked for on the spoke: %v", kind.Kind, key, err)
	}
	inputs := map[supply.Input]string{{Kind: kind, Key: key}: existing.ResourceVersion}
	return supply.Outcome{Blocked: []string{reason}, Inputs: inputs, Poll: err != nil}, nil
}

// sentFor reports whether MultiKueue made a spoke's job for the candidate's own job.
func (s *server) sentFor(ctx context.Context, onSpoke metav1.Object, c *candidate) (bool, error) {
	name := upstream.SentFor(onSpoke)
	switch {
	case onSpoke.GetLabels()[kueue.MultiKueueOriginLabel] == "":
		return false, nil
	case name == c.clone.Name:
		return true, nil
	case name == "":
		// Some kinds name no Workload.
		return hubrun.Owner(c.original) == nil, nil
	}
	// A job that has been resized names its earlier Workload.
	var earlier kueue.Workload
	err := s.Hub.Get(ctx, client.ObjectKey{Namespace: c.original.Namespace, Name: name}, &earlier)
	owner := metav1.GetControllerOfNoCopy(&earlier)
	return owner != nil && owner.UID == metav1.GetControllerOfNoCopy(c.original).UID, client.IgnoreNotFound(err)
}

func (s *server) dependenciesAreInPlace(ctx context.Context, c *candidate) (supply.Outcome, error) {
	return s.supplier.Prepare(ctx, c.run, c.clone, s.elsewhere(c.original))
}
