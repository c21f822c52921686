package teardown_test

import (
	"context"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
)

// asTenant makes the next calls as a user who may read the HostedCluster, use the given verbs on
// it, and do nothing else.
func (r *rig) asTenant(verbs ...string) {
	r.t.Helper()
	user, name := r.Key.Namespace, metav1.ObjectMeta{Namespace: r.Key.Namespace, Name: "tenant"}
	r.create(
		&rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
			APIGroups:     []string{hypershift.GroupVersion.Group},
			Resources:     []string{"hostedclusters"},
			ResourceNames: []string{r.Key.Name},
			Verbs:         append(verbs, "get", "list", "watch"),
		}}},
		&rbacv1.RoleBinding{
			ObjectMeta: name,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
		},
	)
	r.Eventually(func() bool {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: "get", Group: hypershift.GroupVersion.Group, Resource: "hostedclusters", Namespace: r.Key.Namespace, Name: r.Key.Name,
			},
		}}
		r.create(review)
		return review.Status.Allowed
	}).Should(BeTrue())

	config := rest.CopyConfig(r.hub.Config)
	config.Impersonate.UserName = user
	var err error
	r.caller, err = client.NewWithWatch(config, client.Options{Scheme: runtime.NewScheme()})
	r.Expect(err).NotTo(HaveOccurred())
}

func TestRefusedPatchDeletesNothing(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.asTenant("delete")
	before := r.cluster()

	_, err := teardown.Destroy(r.ctx, r.caller, r.Key, teardown.Options{})

	r.Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	r.Expect(r.cluster()).To(Equal(before))
}

func TestRefusedDeleteLeavesNoFinalizer(t *testing.T) {
	r := newRig(t, hypershift.AWS)
	r.createCluster()
	r.asTenant("patch")

	_, err := teardown.Destroy(r.ctx, r.caller, r.Key, new(infrastructure).options())

	r.Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	r.Expect(r.cluster().Finalizers).To(ConsistOf(hypershift.Finalizer))
}

func TestTenantTrustsOnlyTheCopiedVerdict(t *testing.T) {
	for name, copied := range map[string]bool{"copied": true, "not copied": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, hypershift.KubeVirt)
			r.createCluster()
			r.asTenant("patch", "delete")

			destroy := r.destroy(teardown.Options{})
			destroy.says("Relying on the HostedCluster's status alone")
			r.awaitDeletion()
			cleanup, err := teardown.CleanupUnknown, teardown.ErrCleanupIncomplete
			if copied {
				r.report(r.HostedCluster(), hypershift.ReasonDestroyed, "copied")
				cleanup, err = teardown.CleanupFinished, nil
			}
			r.finish(hypershift.ReasonDestroyed)

			destroy.ends(cleanup, err)
		})
	}
}

// duringOutage destroys the cluster while every watch fails with cause, and lets watches resume
// only when the whole teardown is over.
func (r *rig) duringOutage(cause error) *call {
	r.t.Helper()
	over, end := context.WithCancel(r.ctx)
	defer end()
	var failed sync.Map
	r.caller = interceptor.NewClient(r.caller, interceptor.Funcs{
		Watch: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
			if _, before := failed.LoadOrStore(list.GetObjectKind().GroupVersionKind(), true); !before {
				<-over.Done()
				return nil, cause
			}
			return c.Watch(ctx, list, opts...)
		},
	})
	destroy := r.destroy(teardown.Options{})
	r.finish(hypershift.ReasonDestroyed)
	return destroy
}

func TestBrokenWatchResumesWithoutLosingTheVerdict(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	r.duringOutage(apierrors.NewServiceUnavailable("restarting")).ends(teardown.CleanupFinished, nil)
}

func TestExpiredWatchAdmitsThatTheVerdictWasLost(t *testing.T) {
	r := newRig(t, hypershift.KubeVirt)
	r.createCluster()
	result := r.duringOutage(apierrors.NewResourceExpired("too old")).ends(teardown.CleanupUnknown, teardown.ErrCleanupIncomplete)
	r.Expect(result.Gone).To(BeTrue())
}
