package pipelinenotonspoke

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/multikueue"
	"github.com/spokeproof/spokeproof/framework/spec"
	"github.com/spokeproof/spokeproof/internal/results"
)

var _ = Describe("A run of a Pipeline and a claim that are on the hub", spec.For(bug), spec.Fix, spec.Faults, Serial, func() {
	It("succeeds after the link to its spoke was cut during the dispatch", func(ctx SpecContext) {
		in := &faults.Injector{}
		t, trial := submitTicket(ctx, in, "spoke-1", "spoke-2")
		workload := t.AwaitDispatch(ctx, trial.run, multikueue.Dispatch.ShortOfQuota).Workload
		spoke := t.Spokes[0]

		restoreFix := in.Cut(spoke.Name)
		restoreKueue := t.reserveWhileCutOff(ctx, spoke, workload)
		Expect(spoke.Object(trial.run)(ctx)).To(spec.BeGone())

		By("restoring the link, first for the fix, which must not let a spoke admit that is not nominated")
		restoreFix()
		Expect(restoreKueue(ctx)).To(Succeed())
		spec.ExpectNotAffected(ctx, trial)
	})

	It("succeeds after the hub's API server was killed during the dispatch", func(ctx SpecContext) {
		t, trial := submitTicket(ctx, &faults.Injector{}, "spoke-1", "spoke-2")
		t.AwaitDispatch(ctx, trial.run, multikueue.Dispatch.ShortOfQuota)
		t.Open(ctx, t.Spokes[0])
		Expect(faults.RestartAPIServer(ctx, t.Fleet, t.Hub.Name)).To(Succeed())
		spec.ExpectNotAffected(ctx, trial)
	})

	// A spoke that admitted the run just before the kill could meet the fault in Kueue that the next spec shows.
	It("succeeds after its spoke's API server was killed while it waited for quota there", func(ctx SpecContext) {
		t, trial := submitTicket(ctx, &faults.Injector{}, "spoke-1", "spoke-2")
		t.AwaitDispatch(ctx, trial.run, multikueue.Dispatch.ShortOfQuota)
		Expect(faults.RestartAPIServer(ctx, t.Fleet, t.Spokes[0].Name)).To(Succeed())
		t.Open(ctx, t.Spokes[0])
		spec.ExpectNotAffected(ctx, trial)
	})
})

var _ = Describe("A run that needs no fix, and that a spoke admits while cut off from the hub,", spec.For(bug), spec.Faults, Serial, func() {
	It("succeeds there and stays Pending on the hub, through a fault in Kueue", spec.Reproduce, func(ctx SpecContext) {
		t := newSetup(ctx, withoutFix, nil, "spoke-1", "spoke-2")
		run, spoke := t.CreateRun(ctx, "greeting"), t.Spokes[0]
		workload := t.AwaitDispatch(ctx, run, multikueue.Dispatch.ShortOfQuota).Workload
		restore := t.reserveWhileCutOff(ctx, spoke, workload)
		Eventually(ctx, spoke.Object(workload)).Should(spec.HaveCondition(kueue.WorkloadAdmitted, metav1.ConditionTrue, ""))

		By("restoring the link")
		Expect(restore(ctx)).To(Succeed())
		Eventually(ctx, spoke.Object(workload)).Should(spec.HaveCondition(kueue.WorkloadFinished, metav1.ConditionTrue, kueue.WorkloadFinishedReasonSucceeded))
		run, workload = spec.Get(ctx, t.Hub, run), spec.Get(ctx, t.Hub, workload)
		Expect(run).To(And(HaveField("IsPending()", true), HaveField("HasStarted()", false), HaveField("IsDone()", false)))
		Expect(workload.Status.ClusterName).To(BeNil())

		By("trying, as dry runs, the two writes with which Kueue could go on")
		workload.Status.ClusterName, workload.Status.NominatedClusterNames = &spoke.Name, nil
		Expect(t.Hub.Client.Status().Update(ctx, workload, client.DryRunAll)).To(MatchError(ContainSubstring("it must be one of the nominatedClusterNames")))
		run.Status = spec.Get(ctx, spoke, run).Status
		Expect(t.Hub.Client.Status().Update(ctx, run, client.DryRunAll)).To(MatchError(ContainSubstring("cannot be Pending after it is started")))
		AddReportEntry(results.NoteEntry, "Reproduced, with no fix: Kueue's fault after a cut link. The dispatch guard cures it. See docs/faults.md.", ReportEntryVisibilityNever)
	})
})

// reserveWhileCutOff cuts the hub's Kueue off from a full spoke, which then reserves quota for the Workload.
// It returns once Kueue has dropped the spoke from those that it has nominated.
func (t setup) reserveWhileCutOff(ctx context.Context, spoke *spec.Cluster, workload *kueue.Workload) (restore func(context.Context) error) {
	GinkgoHelper()
	Eventually(ctx, spoke.Object(workload)).Should(spec.Exist())
	link := t.Hub.Object(&kueue.MultiKueueCluster{ObjectMeta: metav1.ObjectMeta{Name: spoke.Name}})

	By("cutting the link to the spoke, which then reserves quota")
	restore, err := faults.CutLink(ctx, t.Fleet, spoke.Name)
	DeferCleanup(restore)
	Expect(err).To(Succeed())
	t.Open(ctx, spoke)
	Eventually(ctx, spoke.Object(workload)).Should(spec.HaveCondition(kueue.WorkloadQuotaReserved, metav1.ConditionTrue, ""))
	Eventually(ctx, link).Should(spec.HaveCondition(kueue.MultiKueueClusterActive, metav1.ConditionFalse, ""))

	By("having Kueue look at the Workload, as any event would")
	touch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"example.com/touched":"true"}}}`))
	Expect(t.Hub.Client.Patch(ctx, workload.DeepCopy(), touch)).To(Succeed())
	Eventually(ctx, t.Hub.Object(workload)).Should(HaveField("Object.Status.NominatedClusterNames", And(Not(BeEmpty()), Not(ContainElement(spoke.Name)))))
	return restore
}
