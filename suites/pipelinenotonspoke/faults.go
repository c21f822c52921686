package pipelinenotonspoke

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/controller"
	"github.com/spokeproof/spokeproof/internal/tenant"
	"github.com/spokeproof/spokeproof/suites/internal/deploy"
	"github.com/spokeproof/spokeproof/suites/internal/team"
)

// newQueuedScenario has the ticket's objects on the hub, and no quota on the given spokes.
func newQueuedScenario(ctx context.Context, in *faults.Injector, full ...string) (scenario, client.Object) {
	GinkgoHelper()
	t := scenario{team.New(ctx, team.Options{Bug: bug, Fix: team.FixIf(spec.FixesOn(), controller.PipelineDeps), Faults: in, Options: tenant.Options{Full: full}})}
	t.installSharedTasks(ctx)
	return t, t.Create(ctx, t.Hub, "pipeline", "claim", "run")[2]
}

var _ = Describe("A run of a Pipeline and a claim that are on the hub", spec.For(bug), func() {
	spec.UnderFaults(func(ctx SpecContext, in *faults.Injector) string {
		t, run := newQueuedScenario(ctx, in, "spoke-2")
		result := t.Await(ctx, t.Hub, run)
		expectSuccess(result)
		Expect(in.Wait(ctx)).To(Succeed())

		events, err := t.Events(ctx)
		Expect(err).To(Succeed())
		warned := slices.ContainsFunc(events, func(event corev1.Event) bool { return event.Reason == "EmptyClaimCreated" })
		claim := spec.Get(ctx, t.Spokes[0], &corev1.PersistentVolumeClaim{ObjectMeta: t.Named("shared-pvc")})
		return fmt.Sprintf("%s; the claim is %s, with %v; the run was told that it is empty: %t", result, claim.Status.Phase, claim.Labels, warned)
	})

	It("succeeds under the second of two controllers, after the leader has stopped without a word", spec.Fix, spec.Faults, func(ctx SpecContext) {
		s := spec.NewScope(ctx)
		s.Namespace(ctx, s.Name, s.Clusters()...)
		options := controller.Options{Settings: controller.DefaultSettings(controller.PipelineDeps), LeaderElect: true, LeaseNamespace: s.Name, LeaseName: "leader"}
		options.ControllerName, options.Namespaces = "example.com/"+s.Name, []string{s.Name}
		queues, leader, stopLeader := tenant.Options{Full: []string{"spoke-1", "spoke-2"}}, &faults.Injector{}, func() {}
		if spec.FixesOn() {
			queues.CheckController = options.ControllerName
			stopLeader = s.Go("the leader", func(ctx context.Context) error { return deploy.InProcess(ctx, s, options, leader) })
		}
		t := scenario{team.In(ctx, s, team.Options{Bug: bug, Options: queues})}
		if spec.FixesOn() {
			s.Go("the standby", func(ctx context.Context) error { return deploy.InProcess(ctx, s, options, nil) })
		}
		t.installSharedTasks(ctx)
		run := t.Create(ctx, t.Hub, "pipeline", "run-without-claim")[1]
		t.Reach(ctx, run, team.ShortOfQuota)

		By("stopping the leader, which cannot give up its Lease")
		leader.Cut(s.Hub.Name)
		stopLeader()
		t.Open(ctx, t.Spokes[0])
		expectSuccess(t.Await(ctx, t.Hub, run))
		Expect(spec.Get(ctx, s.Hub, &coordinationv1.Lease{ObjectMeta: t.Named("leader")}).Spec.LeaseTransitions).To(HaveValue(BeEquivalentTo(1)))
	})
})
