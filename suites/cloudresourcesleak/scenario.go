package cloudresourcesleak

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/spec"
	standin "github.com/spokeproof/spokeproof/framework/standins/hypershift"
	"github.com/spokeproof/spokeproof/internal/hostedcluster"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// scenario is one spec's hosted clusters. Describe them with cluster, then call start.
type scenario struct {
	*spec.Scope
	management, guest, infra *spec.Cluster
	clusters                 []*cluster

	// awaitNamespace adds the last link of the chain, the removal of the control plane's namespace.
	// Kubernetes takes five seconds over it, so most specs leave it out.
	awaitNamespace bool
	// wholeGuest lifts the limits that keep a guest's cleanup inside this spec's scope.
	wholeGuest bool
}

// cluster is a hosted cluster with one claim in its guest.
type cluster struct {
	hostedcluster.Cluster
	*scenario
	claim *corev1.PersistentVolumeClaim
	// bound are all the guest's claims that have got a disk.
	bound []*corev1.PersistentVolumeClaim
}

func newScenario(ctx context.Context) *scenario {
	GinkgoHelper()
	s := spec.NewScope(ctx)
	s.Namespace(ctx, s.Name, s.Hub, s.Spokes[1])
	return &scenario{Scope: s, management: s.Hub, guest: s.Spokes[0], infra: s.Spokes[1]}
}

func (s *scenario) cluster(platform hypershift.PlatformType) *cluster {
	key := types.NamespacedName{Namespace: s.Name, Name: strings.ToLower(string(platform))}
	c := &cluster{scenario: s, Cluster: hostedcluster.Cluster{Key: key, Platform: platform}}
	s.clusters = append(s.clusters, c)
	return c
}

func (s *scenario) kubeVirtOnExternalInfra(name string) *cluster {
	c := s.cluster(hypershift.KubeVirt)
	c.Key.Name, c.InfraNamespace = name, s.Name
	return c
}

// start creates the clusters, runs the stand-ins, and waits until each claim has its disk.
func (s *scenario) start(ctx context.Context) {
	GinkgoHelper()
	namespaces := []string{s.Name}
	guests := map[types.NamespacedName]*standin.Guest{}
	for _, c := range s.clusters {
		s.Namespace(ctx, c.GuestNamespace(), s.guest)
		c.claim = c.Claim("data")
		s.guest.Create(ctx, c.StorageClass(), c.claim)
		s.management.Create(ctx, c.HostedCluster())
		s.management.Adopt(c.ControlPlaneNamespace())
		// Registered before the stand-ins start, so that it runs after they have stopped.
		suite.DeferRemoval(func(ctx context.Context) error { return c.Purge(ctx, s.management.Client, s.guest.Client) })

		namespaces = append(namespaces, c.ControlPlane().Namespace)
		guests[c.Key] = c.Guest(s.guest.Client, s.infra.Client)
		if s.wholeGuest {
			guests[c.Key].Namespaces = nil
		}
	}
	s.Manage(ctx, s.management, namespaces, func(mgr manager.Manager) error {
		return standin.Setup(mgr, standin.Options{
			Guest:         func(key types.NamespacedName) *standin.Guest { return guests[key] },
			KeepNamespace: !s.awaitNamespace,
		})
	})
	for _, c := range s.clusters {
		c.awaitDisk(ctx, c.claim)
	}
}

func (c *cluster) awaitDisk(ctx context.Context, claim *corev1.PersistentVolumeClaim) {
	GinkgoHelper()
	Eventually(ctx, func() corev1.PersistentVolumeClaimPhase {
		return spec.Get(ctx, c.guest, claim).Status.Phase
	}).Should(Equal(corev1.ClaimBound), "claim %s/%s in the guest", claim.Namespace, claim.Name)
	Expect(spec.Get(ctx, c.disks(), c.DataVolume(claim)).Labels).To(HaveKeyWithValue(hypershift.InfraIDLabel, c.ID()))
	c.bound = append(c.bound, claim)
}

// disks returns the cluster that holds the guest's DataVolumes.
func (c *cluster) disks() *spec.Cluster {
	if c.InfraNamespace == "" {
		return c.management
	}
	return c.infra
}

// run starts a pod in the guest, and waits until it is ready.
func (c *cluster) run(ctx context.Context, pod *corev1.Pod) {
	GinkgoHelper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: "default"}}
	Eventually(ctx, c.guest.Object(account)).Should(spec.Exist())
	c.guest.Create(ctx, pod)
	Eventually(ctx, c.guest.Object(pod)).Should(spec.HaveCondition("Ready", metav1.ConditionTrue, ""))
}
