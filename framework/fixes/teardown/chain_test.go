package teardown_test

import (
	"context"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/fixes/teardown"
	standin "github.com/spokeproof/spokeproof/framework/standins/hypershift"
)

// chain is a rig with the stand-ins in place of the test's own play. One API server is the
// management cluster, the guest and the infrastructure.
type chain struct {
	*rig
	guest *standin.Guest
	clock *clocktesting.FakePassiveClock
	claim *corev1.PersistentVolumeClaim
	stop  func()
}

func newChain(t *testing.T, policy corev1.PersistentVolumeReclaimPolicy) *chain {
	t.Helper()
	c := &chain{rig: newRig(t, hypershift.KubeVirt), clock: clocktesting.NewFakePassiveClock(time.Now())}
	c.InfraNamespace = c.Key.Namespace
	c.guest, c.claim = c.Guest(c.hub.Client, c.hub.Client), c.Claim("data")

	namespace, class := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.GuestNamespace()}}, c.StorageClass()
	class.ReclaimPolicy = &policy
	c.create(namespace, class, c.claim, c.HostedCluster())
	t.Cleanup(func() {
		c.Expect(c.hub.Client.Delete(context.WithoutCancel(c.ctx), class)).To(Succeed())
		c.Expect(c.hub.Client.Delete(context.WithoutCancel(c.ctx), namespace)).To(Succeed())
	})

	c.start()
	c.Eventually(func() (corev1.PersistentVolumeClaimPhase, error) {
		err := c.hub.Client.Get(c.ctx, client.ObjectKeyFromObject(c.claim), c.claim)
		return c.claim.Status.Phase, err
	}).Should(Equal(corev1.ClaimBound))
	c.Expect(c.exists(c.DataVolume(c.claim))).To(BeTrue())
	return c
}

func (c *chain) start() {
	c.t.Helper()
	mgr, err := manager.New(c.hub.Config, manager.Options{
		Scheme:     c.hub.Client.Scheme(),
		Logger:     logr.New(log.NullLogSink{}),
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{c.Key.Namespace: {}, c.ControlPlane().Namespace: {}}},
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	c.Expect(err).NotTo(HaveOccurred())
	c.Expect(standin.Setup(mgr, standin.Options{
		Guest:         func(types.NamespacedName) *standin.Guest { return c.guest },
		KeepNamespace: true,
		Clock:         c.clock,
	})).To(Succeed())

	ctx, cancel := context.WithCancel(c.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := mgr.Start(ctx); err != nil {
			c.t.Errorf("running the stand-ins: %v", err)
		}
	}()
	c.stop = func() { cancel(); <-stopped }
	c.t.Cleanup(c.stop)
}

func TestRescueSavesAClusterDeletedWithoutTheAnnotation(t *testing.T) {
	c := newChain(t, corev1.PersistentVolumeReclaimDelete)
	// Upstream's operator spends minutes on the guest's machines. The stand-in has none, so it is paused.
	c.stop()
	c.delete(c.HostedCluster())

	rescue := c.rescue(teardown.RescueOptions{})
	rescue.says("Requested cleanup")
	c.start()

	rescue.ends(teardown.CleanupFinished, nil)
	c.Expect(c.exists(c.DataVolume(c.claim))).To(BeFalse())
}

func TestRetainedVolumeTimesOut(t *testing.T) {
	c := newChain(t, corev1.PersistentVolumeReclaimRetain)

	destroy := c.destroy(teardown.Options{})
	destroy.says("persistent volumes")
	c.Eventually(func() (corev1.PersistentVolumePhase, error) {
		volume := c.Volume(c.claim)
		err := c.hub.Client.Get(c.ctx, client.ObjectKeyFromObject(volume), volume)
		return volume.Status.Phase, err
	}).Should(Equal(corev1.VolumeReleased))
	c.clock.SetTime(c.clock.Now().Add(11 * time.Minute))

	result := destroy.ends(teardown.CleanupTimedOut, teardown.ErrCleanupIncomplete)
	c.Expect(result.Gone).To(BeTrue())
	c.Expect(result.Message).To(ContainSubstring("persistent volumes"))
	c.Expect(c.exists(c.DataVolume(c.claim))).To(BeTrue())
}

func TestPodHoldsItsClaimAndDestroyWaits(t *testing.T) {
	c := newChain(t, corev1.PersistentVolumeReclaimDelete)
	// No kubelet serves this node, so the pod keeps terminating until the test ends it.
	pod := c.Pod(c.claim, "example.com/shell", "true")
	pod.Spec.NodeName = "absent"
	c.Eventually(func() error { return c.hub.Client.Create(c.ctx, pod) }).Should(Succeed(), "once the namespace has its ServiceAccount")

	destroy := c.destroy(teardown.Options{})
	destroy.says("persistent volumes")

	c.Expect(c.hub.Client.Get(c.ctx, client.ObjectKeyFromObject(pod), pod)).To(Succeed())
	c.Expect(pod.DeletionTimestamp).NotTo(BeNil())
	c.Expect(c.exists(c.claim)).To(BeTrue())
	c.Expect(c.exists(c.DataVolume(c.claim))).To(BeTrue())
	for _, replacement := range []client.Object{c.Claim("new"), c.Pod(c.Claim("new"), "example.com/shell", "true"), c.Service("new", corev1.ServiceTypeClusterIP)} {
		c.Expect(c.hub.Client.Create(c.ctx, replacement)).To(And(
			MatchError(apierrors.IsForbidden, "IsForbidden"), MatchError(ContainSubstring("being destroyed"))))
	}

	c.Expect(c.hub.Client.Delete(c.ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
	destroy.ends(teardown.CleanupFinished, nil)
	c.Expect(c.exists(c.DataVolume(c.claim))).To(BeFalse())
}

func TestUnreachableGuestIsSkipped(t *testing.T) {
	c := newChain(t, corev1.PersistentVolumeReclaimDelete)
	c.stop()
	cut := rest.CopyConfig(c.hub.Config)
	cut.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	var err error
	c.guest.Client, err = client.NewWithWatch(cut, client.Options{Scheme: c.hub.Client.Scheme()})
	c.Expect(err).NotTo(HaveOccurred())
	c.start()

	result := c.destroy(teardown.Options{}).ends(teardown.CleanupSkipped, teardown.ErrCleanupIncomplete)

	c.Expect(result.Gone).To(BeTrue())
	c.Expect(result.Message).To(ContainSubstring("connection refused"))
	c.Expect(c.exists(c.DataVolume(c.claim))).To(BeTrue())
}

func TestGuestWithoutVolumesKeepsItsClaims(t *testing.T) {
	c := newChain(t, corev1.PersistentVolumeReclaimDelete)
	c.delete(c.claim)
	c.Eventually(c.exists).WithArguments(c.Volume(c.claim)).Should(BeFalse())
	unbound := c.Claim("unbound")
	unbound.Spec.StorageClassName = ptr.To("")
	c.create(unbound)

	c.destroy(teardown.Options{}).ends(teardown.CleanupFinished, nil)

	c.Expect(c.hub.Client.Get(c.ctx, client.ObjectKeyFromObject(unbound), unbound)).To(Succeed())
	c.Expect(unbound.DeletionTimestamp).To(BeNil())
}
