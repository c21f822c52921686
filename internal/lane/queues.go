package lane

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/tenant"
)

// jobCPU is what the lane's Job requests, and all that one of its own queues has.
var jobCPU = resource.MustParse("10m")

func (q Quota) opens(site *Site) bool {
	if site == site.lane.Hub {
		return q != NotOnHub
	}
	return q != OnNoSpoke && (q != OnlyOnA || site == site.lane.A)
}

func (l *Lane) planQueues() {
	name := l.Env.Name
	for _, site := range l.Sites() {
		site.Queue, _ = tenant.Options{Name: name, Quota: 1}.ClusterQueue(site.Name, site == l.Hub)[0].(*kueue.ClusterQueue)
		site.Queue.Spec.Preemption = &kueue.ClusterQueuePreemption{WithinClusterQueue: kueue.PreemptionPolicyLowerPriority}
		site.open.Store(l.options.Quota.opens(site))
		setRoom(site.Queue, site.HasRoom())
		if l.Env.Fleet == nil {
			site.Queue.Spec.ResourceGroups[0].Flavors[0].Name = kueue.ResourceFlavorReference(name)
			l.Add(site, &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
		l.Add(site, site.Queue, &kueue.LocalQueue{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(name)},
		})
	}
	if l.relayAddress == "" {
		return
	}
	l.Config = &kueue.MultiKueueConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for i, spoke := range l.Spokes {
		connection := fmt.Sprintf("%s-%d", name, i+1)
		spoke.secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: l.kueueNamespace, Name: connection}}
		spoke.connectionName, spoke.Connection = connection, &kueue.MultiKueueCluster{ObjectMeta: metav1.ObjectMeta{Name: connection}}
		spoke.Connection.Spec.ClusterSource.KubeConfig = &kueue.KubeConfig{LocationType: kueue.SecretLocationType, Location: connection}
		l.Add(l.Hub, spoke.secret, spoke.Connection)
		l.Config.Spec.Clusters = append(l.Config.Spec.Clusters, connection)
	}
	l.Check = &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kueue.AdmissionCheckSpec{
		ControllerName: kueue.MultiKueueControllerName,
		Parameters:     &kueue.AdmissionCheckParametersReference{APIGroup: kueue.GroupVersion.Group, Kind: "MultiKueueConfig", Name: name},
	}}
	l.Add(l.Hub, l.Config, l.Check)
	l.Hub.Queue.Spec.AdmissionChecksStrategy.AdmissionChecks[0].Name = kueue.AdmissionCheckReference(name)
}

func setRoom(queue *kueue.ClusterQueue, open bool) {
	quotas := queue.Spec.ResourceGroups[0].Flavors[0].Resources
	for i := range quotas {
		if room, counts := map[corev1.ResourceName]resource.Quantity{corev1.ResourceCPU: jobCPU, kube.RunResource: resource.MustParse("1")}[quotas[i].Name]; counts {
			if quotas[i].NominalQuota = room; !open {
				quotas[i].NominalQuota = resource.Quantity{}
			}
		}
	}
}

// NameOnHub is that by which the hub knows the spoke. It is the cluster's own if the lane has no links.
func (s *Site) NameOnHub() string { return cmp.Or(s.connectionName, s.Name) }

func (s *Site) addCheck(suffix, controllerName string, flavors ...kueue.ResourceFlavorReference) *kueue.AdmissionCheck {
	check := &kueue.AdmissionCheck{
		ObjectMeta: metav1.ObjectMeta{Name: s.lane.Env.Name + suffix}, Spec: kueue.AdmissionCheckSpec{ControllerName: controllerName},
	}
	s.lane.Add(s, check)
	if s.Queue.Spec.AdmissionChecksStrategy == nil {
		s.Queue.Spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{}
	}
	rules := &s.Queue.Spec.AdmissionChecksStrategy.AdmissionChecks
	*rules = append(*rules, kueue.AdmissionCheckStrategyRule{Name: kueue.AdmissionCheckReference(check.Name), OnFlavors: flavors})
	return check
}

// AddManualCheck has a site's own queue wait for a check that stays Pending until [Lane.Approve].
// With flavors, it applies only to those.
func (s *Site) AddManualCheck(flavors ...kueue.ResourceFlavorReference) {
	s.manual = s.addCheck("-manual", "spokeproof.dev/manual", flavors...)
}

func (s *Site) activateManualCheck(ctx context.Context) error {
	if s.manual == nil {
		return nil
	}
	before := s.manual.DeepCopy()
	meta.SetStatusCondition(&s.manual.Status.Conditions, metav1.Condition{Type: kueue.AdmissionCheckActive, Status: metav1.ConditionTrue, Reason: "Active"})
	return s.Client.Status().Patch(ctx, s.manual, client.MergeFrom(before))
}

// Approve waits until a site's Workload has quota, and sets the manual check to Ready.
func (l *Lane) Approve(ctx context.Context, site *Site) {
	l.Await(ctx, "quota on "+site.Name, site.AwaitsApproval)
	l.ApproveNow(ctx, site)
}

// AwaitsApproval reports whether a Workload of the site has quota, and waits for the manual check.
func (s *Site) AwaitsApproval() bool { return s.pendingApproval(s.Workload()) != nil }

func (s *Site) pendingApproval(w Workload) *kueue.AdmissionCheckState {
	if check := w.check(s.manual.Name); check != nil && check.State == kueue.CheckStatePending && w.HasQuota() && !w.Is(kueue.WorkloadEvicted) {
		return check
	}
	return nil
}

// ApproveNow is Approve with no wait. It does nothing to a Workload that has gone, or lost its quota.
func (l *Lane) ApproveNow(ctx context.Context, site *Site) {
	workload := site.Workload()
	if !workload.Exists() {
		return
	}
	l.Do("approve the Workload's other check on "+site.Name, func() error {
		return client.IgnoreNotFound(update(ctx, site, workload.Workload, true, func(workload *kueue.Workload) {
			if check := site.pendingApproval(Workload{workload}); check != nil {
				check.State, check.LastTransitionTime = kueue.CheckStateReady, metav1.Now()
			}
		}))
	})
}

// HasRoom reports whether the site's own queue has been given quota.
func (s *Site) HasRoom() bool { return s.open.Load() }

// GiveQuota makes room for the Job on a site.
func (l *Lane) GiveQuota(ctx context.Context, site *Site) {
	l.Do("give "+site.Name+" quota", func() error { return site.setRoom(ctx, true) })
}

func (s *Site) setRoom(ctx context.Context, open bool) error {
	s.open.Store(open)
	return update(ctx, s, s.Queue, false, func(queue *kueue.ClusterQueue) { setRoom(queue, open) })
}

// update changes the latest version of an object, or of its status. It leaves the given one as it is.
func update[T client.Object](ctx context.Context, site *Site, object T, status bool, change func(T)) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, func() error {
		latest, _ := object.DeepCopyObject().(T)
		if err := site.Client.Get(ctx, client.ObjectKeyFromObject(object), latest); err != nil {
			return err
		}
		before, _ := latest.DeepCopyObject().(T)
		patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
		if change(latest); status {
			return site.Client.Status().Patch(ctx, latest, patch)
		}
		return site.Client.Patch(ctx, latest, patch)
	})
}
