package evidence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
)

// fixPrefix starts the field manager of each fix that signs its writes, and our labels and finalizers.
const fixPrefix = "spokeproof.dev/"

// inert are the kinds that no controller changes, so that any change is a fix's.
var inert = []string{"Pipeline", "Task", "StepAction", "ConfigMap"}

// CheckUntouched returns an error if a fix has written to an object that no fix made, beyond its status, or if an inert
// object that the spec made has changed or gone. Workloads, and what MultiKueue sends to a spoke, are for fixes to steer.
func CheckUntouched(changes []Change, specsOwn sets.Set[types.UID]) error {
	byFix := func(change Change) bool {
		return slices.ContainsFunc(change.Writers, func(writer string) bool { return strings.HasPrefix(writer, fixPrefix) })
	}
	ours := sets.New[types.UID]()
	for _, change := range changes {
		object := change.Object
		switch {
		case change.Type == watch.Added:
			if byFix(change) || object.GetKind() == "Workload" || object.GetLabels()[kueue.MultiKueueOriginLabel] != "" {
				ours.Insert(object.GetUID())
			}
		case specsOwn.Has(object.GetUID()) && slices.Contains(inert, object.GetKind()):
			return fmt.Errorf("%s, which is not ours, was %s", name(change), strings.ToLower(string(change.Type)))
		case byFix(change) && !ours.Has(object.GetUID()):
			return fmt.Errorf("%s is not ours, and was written by %s", name(change), strings.Join(change.Writers, ", "))
		}
	}
	return nil
}

// CheckReleased returns an error while a finalizer of ours holds an object.
func CheckReleased(changes []Change) error {
	return none(changes, "has a finalizer of ours", func(object *unstructured.Unstructured) bool {
		return object.GetDeletionTimestamp() != nil && slices.ContainsFunc(object.GetFinalizers(), func(finalizer string) bool {
			return finalizer == hypershift.DestroyFinalizer || strings.HasPrefix(finalizer, fixPrefix)
		})
	})
}

// CheckNothingLeft returns an error while a copy exists, or a Workload that could hold quota. Claims are not copies.
func CheckNothingLeft(changes []Change) error {
	return errors.Join(
		none(changes, "is a copy that is left behind", func(object *unstructured.Unstructured) bool {
			return slices.ContainsFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.Kind == "Workload" || o.Kind == "Lease" })
		}),
		none(changes, "is left behind, with any quota that it has", func(object *unstructured.Unstructured) bool { return object.GetKind() == "Workload" }))
}

// CheckQuiet returns an error if anything has changed since the given time.
func CheckQuiet(changes []Change, since time.Time) error {
	if last := len(changes) - 1; last >= 0 && changes[last].Time.After(since) {
		return fmt.Errorf("writes have not stopped: the last was to %s", name(changes[last]))
	}
	return nil
}

// none checks the last state of each object that exists.
func none(changes []Change, complaint string, bad func(*unstructured.Unstructured) bool) (failures error) {
	seen := sets.New[types.UID]()
	for _, change := range slices.Backward(changes) {
		if !seen.Has(change.Object.GetUID()) && change.Type != watch.Deleted && bad(change.Object) {
			failures = errors.Join(failures, fmt.Errorf("%s %s", name(change), complaint))
		}
		seen.Insert(change.Object.GetUID())
	}
	return failures
}

func name(change Change) string {
	return fmt.Sprintf("%s %s on %s", change.Object.GetKind(), klog.KObj(change.Object), change.Cluster)
}
