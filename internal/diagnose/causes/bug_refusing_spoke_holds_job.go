package causes

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/spokeproof/spokeproof/internal/diagnose/deps"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
)

func (t *trace) refusingSpokeHoldsJob(d *dispatch) *symptom {
	// A run whose Workload's name does not fit a label is left to long-run-name, and every spoke would refuse it.
	if !d.awaitsSpoke() || d.at.kind == queueing.Workloads || d.at.kind == deps.PipelineRuns && len(d.w.Name) > validation.LabelValueMaxLength {
		return nil
	}
	q, spokes := t.route(d)
	// If the sources were guessed, the one that is left out as lost may be another.
	mixed := slices.ContainsFunc(spokes, func(s spoke) bool { return s.lost() && s.guessed })
	spokes = slices.DeleteFunc(slices.Clone(spokes), spoke.lost)
	if len(spokes) < 2 {
		return nil
	}
	for _, s := range spokes {
		if mixed {
			s = s.identified()
		}
		there, _ := onSpoke[queueing.Workload](t, s, queueing.Workloads, d.w)
		if !there.Is(queueing.Admitted) || there.Is(queueing.Finished) {
			continue
		}
		if _, absent := t.job(d.on(s.cluster)); !absent {
			return nil
		}
		// MultiKueue creates the job only once it has deleted the other copies, so one that remains points elsewhere.
		if slices.ContainsFunc(spokes, func(other spoke) bool {
			rival, _ := onSpoke[queueing.Workload](t.branch(), other, queueing.Workloads, d.w)
			return other.cluster != s.cluster && rival != nil
		}) {
			return nil
		}
		// A Kueue that is down creates nothing either.
		down := t.branch()
		if down.kueueStopped(t.hub); len(down.causes) > 0 || !t.dispatchOverdue(s.cluster, there.Since(queueing.Admitted), q.cluster) {
			return nil
		}
		local := place{s.cluster, queueing.LocalQueues, d.w.Namespace, d.w.Spec.QueueName}
		return struck("A spoke has admitted its Workload and does not accept the job, and MultiKueue will try no other. Lift the refusal, or run the remedy. "+
			"That keeps all new work of this LocalQueue off the spoke, until you set its stopPolicy to None.",
			lines(t.mergePatch(local, fields{"stopPolicy": "Hold"}), t.on(placeOf(s.cluster, queueing.Workloads, d.w), "delete", "--ignore-not-found"), t.retry(d.w)),
			fmt.Sprintf("%s admitted its Workload at %s, and has no %s", s.label(), stamp(there.Since(queueing.Admitted)), d.at.object()),
			fmt.Sprintf("the hub reaches %d spokes, and its Workload names none", len(spokes)))
	}
	return nil
}
