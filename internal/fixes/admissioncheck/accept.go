package admissioncheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/supply"
)

var jobKind = batchv1.SchemeGroupVersion.WithKind("Job")

// spokeAccepts creates the job on the spoke as a dry run. MultiKueue tries that only after it has dropped the other
// spokes, and then never gives up. Where we cannot tell what MultiKueue's own request would get, the work passes.
func (s *server) spokeAccepts(ctx context.Context, c *candidate) (supply.Outcome, error) {
	kind, key := c.job()
	if kind.Empty() || c.sent {
		return supply.Outcome{}, nil
	}
	job := &unstructured.Unstructured{}
	job.SetGroupVersionKind(kind)
	if err := s.Hub.Get(apiclient.Unlogged(ctx), key, job); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return supply.Outcome{}, nil
	} else if err != nil {
		return supply.Outcome{}, err
	}
	err := s.spoke.Create(apiclient.Unlogged(ctx), asSent(job, c.clone), client.DryRunAll)
	if status, answered := errors.AsType[*apierrors.StatusError](err); err != nil &&
		(!answered || status.Status().Code == http.StatusTooManyRequests || status.Status().Code >= http.StatusInternalServerError) {
		// MultiKueue's own request would meet the same. Tenants read this, and an error with no answer holds addresses.
		return supply.Outcome{Waiting: []string{fmt.Sprintf("the spoke fails to say whether it would accept the %s", kind.Kind)}, Poll: true}, nil
	}
	if !s.wouldRefuseKueue(err, kind == jobKind || kind == pipelineRunKind) {
		return supply.Outcome{}, nil
	}
	// A refusal may pass, as that of a full ResourceQuota does, so it starts no deadline.
	return supply.Outcome{Waiting: []string{fmt.Sprintf("the spoke would refuse the %s: %v", kind.Kind, err)}, Poll: true}, nil
}

// wouldRefuseKueue judges the answer to a dry run. exact is true if MultiKueue sends the very same object.
// Its adapters change other kinds in ways of their own, so for those only a refusal of any such object counts.
func (s *server) wouldRefuseKueue(err error, exact bool) bool {
	refusal, refused := errors.AsType[*apierrors.StatusError](err)
	if !refused {
		return false
	}
	switch code, message := refusal.Status().Code, refusal.Status().Message; {
	case strings.Contains(message, "does not support dry run"):
		return false
	case code == http.StatusForbidden && strings.Contains(message, "cannot create resource"):
		return s.KueuesCredentials
	case code == http.StatusNotFound, code == http.StatusForbidden && strings.Contains(message, "exceeded quota"):
		return true
	default:
		// A policy may tell one account from another.
		return exact && s.KueuesCredentials && (code == http.StatusBadRequest || code == http.StatusForbidden || code == http.StatusUnprocessableEntity)
	}
}

// asSent returns a hub's job as MultiKueue creates it on a spoke.
func asSent(job *unstructured.Unstructured, clone *kueue.Workload) *unstructured.Unstructured {
	sent := &unstructured.Unstructured{Object: map[string]any{"spec": job.Object["spec"]}}
	sent.SetGroupVersionKind(job.GroupVersionKind())
	sent.SetNamespace(job.GetNamespace())
	sent.SetName(job.GetName())
	sent.SetAnnotations(job.GetAnnotations())
	labels := map[string]string{kueue.MultiKueueOriginLabel: clone.Labels[kueue.MultiKueueOriginLabel]}
	maps.Copy(labels, job.GetLabels())
	// Whether a longer name gets through depends on Kueue's version, and is the same on every spoke.
	if len(validation.IsValidLabelValue(clone.Name)) == 0 {
		labels[kueueconstants.PrebuiltWorkloadLabel] = clone.Name
	}
	sent.SetLabels(labels)
	unstructured.RemoveNestedField(sent.Object, "spec", "managedBy")
	if job.GroupVersionKind() == jobKind {
		// The spoke generates these anew.
		unstructured.RemoveNestedField(sent.Object, "spec", "selector")
		for _, label := range []string{batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name"} {
			unstructured.RemoveNestedField(sent.Object, "spec", "template", "metadata", "labels", label)
		}
	}
	return sent
}
