package conform

import (
	"context"

	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/spokeproof/spokeproof/internal/outcome"
)

// spokeNotPrepared sends a run through a LocalQueue that only the hub has. The spokes do have the namespace,
// so whatever an implementation creates there is removed with it.
func spokeNotPrepared(c *queueCheck) judge {
	const queue = "only-on-the-hub"
	c.planQueue(c.hub, queue)
	run := c.planRun(c.hub, "unprepared", embed(c.greeting()))
	run.SetLabels(labels.Merge(run.GetLabels(), labels.Set{kueueconstants.QueueLabel: queue}))
	return func(ctx context.Context, t *trial) (Verdict, string, error) {
		return c.judgeStall(ctx, t, "a run whose LocalQueue no spoke has", run, func(d outcome.Dispatch) error { return d.Waits(kueue.WorkloadInadmissible) })
	}
}
