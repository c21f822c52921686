package controller_test

import (
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/kube"
)

const jobWithTTL = `
apiVersion: batch/v1
kind: Job
metadata: {namespace: TEAM, name: work, labels: {kueue.x-k8s.io/queue-name: TEAM}}
spec:
  ttlSecondsAfterFinished: 0
  template:
    metadata: {annotations: {` + kube.HoldAnnotation + `: "true"}}
    spec: {restartPolicy: Never, containers: [{name: c, image: IMAGE, resources: {requests: {cpu: 10m}}}]}`

// guarding has the guard make a dry run, and patch a Job and a Workload on a spoke and a Workload on the hub.
func guarding(in *installation) {
	hub, chosen := in.fleet.Hub, in.fleet.Spokes[1]
	in.install("--namespace="+in.team, "--spoke-credentials=spokes", "--dispatch-guard", "--pipelinedeps=false", "--healer=false")
	queues := in.queue()
	r := in.start(in.ownCredentials())
	in.Expect(queues.WaitActive(in.ctx)).To(Succeed())
	workloads := func(on *fleet.Cluster) ([]kueue.Workload, error) {
		var list kueue.WorkloadList
		err := on.Client.List(in.ctx, &list, client.InNamespace(in.team))
		return list.Items, err
	}

	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: in.team, Name: "no-jobs"}}
	for _, spoke := range in.fleet.Spokes {
		in.apply(spoke, `{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: TEAM, name: no-jobs}, spec: {hard: {count/jobs.batch: 0}}}`)
		in.Eventually(func() (corev1.ResourceList, error) {
			err := spoke.Client.Get(in.ctx, client.ObjectKeyFromObject(quota), quota)
			return quota.Status.Used, err
		}).ShouldNot(BeEmpty())
	}
	job := in.apply(hub, jobWithTTL)
	for _, spoke := range in.fleet.Spokes {
		in.Eventually(workloads).WithArguments(spoke).Should(ConsistOf(HaveField("Status.AdmissionChecks",
			ConsistOf(And(HaveField("State", kueue.CheckStatePending), HaveField("Message", ContainSubstring("exceeded quota")))))))
	}

	in.Expect(chosen.Client.Delete(in.ctx, quota)).To(Succeed())
	in.Eventually(func() (sent batchv1.Job, _ error) {
		err := chosen.Client.Get(in.ctx, client.ObjectKeyFromObject(job), &sent)
		return sent, err
	}).Should(And(HaveField("Status.Active", int32(1)), HaveField("Spec.TTLSecondsAfterFinished", BeNil())))

	in.Expect(hub.Client.Delete(in.ctx, job, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
	in.Eventually(workloads).WithArguments(hub).Should(ConsistOf(HaveField("Status.Conditions", ContainElement(HaveField("Reason", kueue.WorkloadFinishedReasonOwnerNotFound)))))
	in.Eventually(workloads).WithArguments(chosen).Should(ConsistOf(HaveField("Spec.Active", HaveValue(BeFalse()))))
	r.stop()
	in.Expect(string(r.log.Contents())).NotTo(MatchRegexp(`cannot \w+ resource|lacks RBAC`))
	in.Expect(in.can(chosen, "create jobs kube-system")).To(BeFalse())
}
