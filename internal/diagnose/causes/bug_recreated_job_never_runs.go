package causes

import (
	"fmt"
	"slices"
	"time"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/queueing"
	"github.com/spokeproof/spokeproof/internal/quote"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

const (
	// plausibleSkew is how far the clocks of two working clusters may be apart.
	plausibleSkew = time.Minute
	// rounding is how much the comparison of two spans can be out, since their ends are whole seconds.
	rounding = 2 * time.Second

	// elasticAnnotation marks a Job that gets a new Workload whenever it is resized.
	elasticAnnotation = "kueue.x-k8s.io/elastic-job"

	// renamed is a jq filter that makes a new Job of a stored one.
	renamed = `del(.status, .spec.selector, .spec.manualSelector) | .spec.suspend = true | .metadata |= {generateName: (.name + "-"), namespace, labels, annotations}` +
		` | del((.metadata, .spec.template.metadata).labels["controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"])`
)

func (t *trace) recreatedJobNeverRuns(d *dispatch) *symptom {
	switch j := t.hubJob(d); {
	case j == nil:
		return nil
	case j.ended() != nil:
		return t.inheritedResult(d)
	case j.Annotations[elasticAnnotation] == "true" || d.ended || !d.runs() && !d.awaitsSpoke():
		return nil
	}
	_, spokes := t.route(d)
	if host := t.hostOf(d.w, spokes); host.name != "" {
		spokes = []spoke{host}
	}
	for _, s := range spokes {
		if !s.connected() {
			continue
		}
		if found := t.leftoverJob(d, s); found != nil {
			return found
		}
	}
	return nil
}

// leftoverJob finds the copy of an earlier Job, which MultiKueue takes for that of the present one.
func (t *trace) leftoverJob(d *dispatch, s spoke) *symptom {
	there, _ := onSpoke[queueing.Workload](t, s, queueing.Workloads, d.w)
	if there == nil {
		return nil
	}
	old, _ := onSpoke[batchJob](t, s, jobs, d.job)
	if old == nil {
		return nil
	}
	origin, sentFor := old.Labels[queueing.OriginLabel], upstream.SentFor(old)
	if origin == "" || origin != there.Labels[queueing.OriginLabel] || sentFor == "" || sentFor == d.w.Name ||
		!t.overdue(s.cluster, latest(there.CreationTimestamp.Time, there.Since(queueing.Admitted))) {
		return nil
	}
	const cure = " The remedy saves and deletes the earlier copy, which ends any pod that it still has."
	remedy := lines(t.saveAndDelete(d.on(s.cluster)), t.retry(d.w))
	evidence := fmt.Sprintf("the Job on %s came from this hub for Workload %s, and the present one is %s", s.label(), sentFor, d.w.Name)
	if !there.Is(queueing.Admitted) {
		return suspected(report.High, "A spoke still has the copy of an earlier Job of its name. If that spoke admits it, it will not run."+cure, remedy, evidence)
	}
	return struck("Its spoke still has the copy of an earlier Job of its name. MultiKueue shows that one's status, and creates nothing."+cure,
		remedy, evidence, s.label()+" has admitted the Workload")
}

// inheritedResult finds a finished Job whose status is too old to be its own. The status has the spoke's times,
// and the creation has the hub's, so only a comparison of spans is safe from a skew between their clocks.
func (t *trace) inheritedResult(d *dispatch) *symptom {
	created, start, end := d.job.CreationTimestamp.Time, d.job.Status.StartTime.Time, d.job.Status.CompletionTime.Time
	if end.IsZero() {
		end = d.job.ended().LastTransitionTime.Time
	}
	if created.IsZero() || start.IsZero() || end.IsZero() {
		return nil
	}
	ran, lived := end.Sub(start), d.w.Since(queueing.Finished).Sub(created)
	// A Workload that was replaced, or was out of sync, has finished before its Job.
	withJob := d.w.Is(queueing.Finished) && slices.Contains([]string{"Succeeded", "Failed"}, d.w.Condition(queueing.Finished).Reason)
	sure := withJob && lived >= 0 && ran >= lived+rounding
	if !sure && (!start.Before(created) || end.After(created)) {
		return nil
	}
	found := suspected(report.Low, "It seems never to have run, and to show the result of an earlier Job of its name. The remedy submits it again under a new name.",
		t.on(d.at, "get", "-o", "json")+" | "+quote.Command("jq", renamed)+" | "+t.kubectl(t.hub, "", "create", "-f", "-"),
		fmt.Sprintf("it was created at %s, and its status says that it ran from %s to %s", stamp(created), stamp(start), stamp(end)))
	switch {
	case sure:
		found.Severity, found.Confidence = report.Error, report.High
		found.Evidence = append(found.Evidence, fmt.Sprintf("that run took %s, and the hub finished its Workload after %s", ran, lived))
	case created.Sub(end) > plausibleSkew:
		found.Severity = report.Error
		found.doubt(fmt.Sprintf("the spoke's clock would have to be over %s behind the hub's to explain that", created.Sub(end)))
	default:
		found.Evidence = append(found.Evidence, "a short Job looks the same if its spoke's clock is behind the hub's")
	}
	return found
}
