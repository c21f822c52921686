package teardown_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

// aroundWrites passes each write of the next calls through around, numbered from 1.
func (r *rig) aroundWrites(around func(n int, write func() error) error) {
	n := 0
	r.caller = interceptor.NewClient(r.caller, interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
			n++
			return around(n, func() error { return c.Patch(ctx, obj, patch, opts...) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, obj client.Object, opts ...client.DeleteOption) error {
			n++
			return around(n, func() error { return c.Delete(ctx, obj, opts...) })
		},
	})
}

// replace puts a new cluster of the same name in the place of the present one.
func (r *rig) replace() *hypershift.HostedCluster {
	r.t.Helper()
	r.delete(r.HostedCluster())
	r.patch(r.HostedCluster(), `{"metadata":{"finalizers":null}}`)
	r.create(r.HostedCluster())
	return r.cluster()
}

func TestUnknownFieldsSurviveEveryWrite(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.Annotations = map[string]string{"example.com/owner": "qe"}
	r.createCluster()
	r.patch(r.HostedCluster(), `{"metadata":{"labels":{"a":"b"}},"spec":{"release":{"image":"example.com/r:1"},"platform":{"aws":{"zones":[{"id":9007199254740993}]}}}}`)
	r.Expect(r.hub.Client.Status().Patch(r.ctx, r.HostedCluster(),
		client.RawPatch("application/merge-patch+json", []byte(`{"status":{"version":{"desired":"4.16"}}}`)))).To(Succeed())
	foreignFields := func() []any {
		obj := hypershiftObject("HostedCluster")
		r.Expect(r.hub.Client.Get(r.ctx, r.Key, obj)).To(Succeed())
		status := obj.Object["status"].(map[string]any)
		return []any{obj.Object["spec"], status["version"], obj.GetLabels(), obj.GetAnnotations()["example.com/owner"]}
	}
	before := foreignFields()
	r.Expect(before[0]).To(HaveKey("release"))

	var after [][]any
	r.aroundWrites(func(_ int, write func() error) error {
		defer func() { after = append(after, foreignFields()) }()
		return write()
	})
	destroy := r.destroy(new(infrastructure).options())
	destroy.says("Requested deletion")
	r.removeControlPlane(hypershift.ReasonDestroyed)
	// The operator's grace period keeps the cluster readable after the last write.
	r.setCondition(r.HostedCluster(), metav1.Condition{Type: "HostedClusterDestroyed", Status: metav1.ConditionTrue, Reason: "WaitingForGracePeriod"})
	destroy.ends(teardown.CleanupFinished, nil)

	r.Expect(after).To(Equal([][]any{before, before, before}), "after the annotation, the deletion and the release")
}

func TestAnnotationRemovedBeforeTheDeleteIsPutBack(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.aroundWrites(func(n int, write func() error) error {
		if n == 2 {
			r.patch(r.HostedCluster(), `{"metadata":{"annotations":null}}`)
		}
		return write()
	})

	r.destroy(teardown.Options{})

	r.Expect(hypershift.WantsCleanup(r.awaitDeletion())).To(BeTrue())
}

func TestFinalizerAddedMeanwhileIsKept(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.createCluster()
	r.aroundWrites(func(n int, write func() error) error {
		if n == 1 {
			r.patch(r.HostedCluster(), `{"metadata":{"finalizers":["`+hypershift.Finalizer+`","example.com/backup"]}}`)
		}
		return write()
	})

	r.destroy(new(infrastructure).options())

	r.Expect(r.awaitDeletion().Finalizers).To(ConsistOf(hypershift.Finalizer, "example.com/backup", hypershift.DestroyFinalizer))
}

func TestClusterReplacedBeforeAWriteIsLeftAlone(t *testing.T) {
	for name, at := range map[string]int{"the patch": 1, "the delete": 2} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, hypershift.AWS)
			r.createCluster()
			var successor *hypershift.HostedCluster
			r.aroundWrites(func(n int, write func() error) error {
				if n == at {
					successor = r.replace()
				}
				return write()
			})

			var infra infrastructure
			destroy := r.destroy(infra.options())
			<-destroy.done

			r.Expect(destroy.err).To(MatchError(teardown.ErrReplaced))
			r.Expect(r.cluster()).To(Equal(successor))
			r.Expect(infra.calls).To(BeEmpty())
		})
	}
}

func TestUIDOfAnEarlierClusterIsRefused(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	uid := r.cluster().UID
	successor := r.replace()

	r.destroy(teardown.Options{UID: uid}).ends(teardown.CleanupUnknown, teardown.ErrReplaced)
	r.rescue(teardown.RescueOptions{UID: uid}).ends(teardown.CleanupUnknown, teardown.ErrReplaced)

	r.Expect(r.cluster()).To(Equal(successor))
}

func TestSuccessorKeepsItsInfrastructure(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.createCluster()
	var successor *hypershift.HostedCluster
	r.aroundWrites(func(n int, write func() error) error {
		err := write()
		if n == 2 {
			r.removeControlPlane(hypershift.ReasonDestroyed)
			successor = r.replace()
		}
		return err
	})

	var infra infrastructure
	r.destroy(infra.options()).ends(teardown.CleanupFinished, teardown.ErrReplaced)

	r.Expect(infra.calls).To(BeEmpty())
	r.Expect(r.cluster()).To(Equal(successor))
}

func TestStoppedAtAnyWriteAndRunAgain(t *testing.T) {
	for _, test := range []struct {
		name  string
		at    int
		lands bool
	}{
		{"before the annotation", 1, false}, {"after the annotation", 1, true},
		{"before the delete", 2, false}, {"after the delete", 2, true},
		{"before the release", 3, false}, {"after the release", 3, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t, hypershift.AWS)
			r.createCluster()
			operate := func() {
				r.Expect(hypershift.WantsCleanup(r.awaitDeletion())).To(BeTrue())
				r.report(r.HostedCluster(), hypershift.ReasonDestroyed, "copied")
				r.finish(hypershift.ReasonDestroyed)
			}

			// Like a killed process, the first call gets no write through after the one that stops it.
			killed, healthy := errors.New("killed"), r.caller
			r.aroundWrites(func(n int, write func() error) error {
				switch {
				case n < test.at:
					return write()
				case n == test.at && test.lands:
					r.Expect(write()).To(Succeed())
				}
				return killed
			})
			var infra infrastructure
			first := r.destroy(infra.options())
			if test.at == 3 {
				first.says("Requested deletion")
				operate()
			}
			<-first.done
			r.Expect(first.err).To(MatchError(killed))

			r.caller = healthy
			second := r.destroy(infra.options())
			if test.at < 3 {
				second.says("Waiting for finalizers")
				operate()
			}
			if test.at == 3 && test.lands {
				second.ends(teardown.CleanupUnknown, teardown.ErrNotFound)
			} else {
				second.ends(teardown.CleanupFinished, nil)
			}
			r.Expect(infra.calls).NotTo(BeEmpty())
			r.Expect(r.exists(r.HostedCluster())).To(BeFalse())
		})
	}
}
