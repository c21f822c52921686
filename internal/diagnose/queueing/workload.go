package queueing

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// A Workload's conditions.
const (
	QuotaReserved = "QuotaReserved"
	Admitted      = "Admitted"
	Evicted       = "Evicted"
	Finished      = "Finished"
)

var reservation = regexp.MustCompile(`^The workload got reservation on "(.+)"`)

// Workload is Kueue's record of a job. Its methods take nil for one that was not seen, except where they say so.
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		QueueName string   `json:"queueName"`
		Active    *bool    `json:"active"`
		PodSets   []podSet `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Nominated  []string           `json:"nominatedClusterNames"`
		Cluster    string             `json:"clusterName"`
		Checks     []CheckState       `json:"admissionChecks"`
		Requeue    struct {
			At *metav1.Time `json:"requeueAt"`
		} `json:"requeueState"`
		Stats struct {
			Evictions []eviction `json:"evictions"`
		} `json:"schedulingStats"`
	} `json:"status"`
}

type eviction struct {
	Reason string `json:"reason"`
}

type podSet struct {
	Count    int64  `json:"count"`
	MinCount *int64 `json:"minCount"`
	Template struct {
		Spec struct {
			Containers []struct {
				Resources corev1.ResourceRequirements `json:"resources"`
			} `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

// CheckState is what the controller of an AdmissionCheck has said about one Workload.
type CheckState struct {
	Name    string      `json:"name"`
	State   string      `json:"state"`
	Message string      `json:"message"`
	Since   metav1.Time `json:"lastTransitionTime"`
}

// Condition is nil if the Workload lacks it.
func (w *Workload) Condition(kind string) *metav1.Condition {
	if w == nil {
		return nil
	}
	return meta.FindStatusCondition(w.Status.Conditions, kind)
}

// Is reports whether a condition is true.
func (w *Workload) Is(kind string) bool {
	return ptr.Deref(w.Condition(kind), metav1.Condition{}).Status == metav1.ConditionTrue
}

// Since is zero if the Workload lacks the condition.
func (w *Workload) Since(kind string) time.Time {
	return ptr.Deref(w.Condition(kind), metav1.Condition{}).LastTransitionTime.Time
}

// Deactivated needs a Workload.
func (w *Workload) Deactivated() bool { return !ptr.Deref(w.Spec.Active, true) }

// EvictedByCheck needs a Workload, and reports whether an AdmissionCheck has ever evicted it.
// MultiKueue's does so when it loses the copy that a spoke had admitted.
func (w *Workload) EvictedByCheck() bool {
	return slices.Contains(w.Status.Stats.Evictions, eviction{Reason: "AdmissionCheck"})
}

// Spoke names the MultiKueueCluster on which MultiKueue has made the job, if any.
// Older releases of Kueue have no clusterName, and say it only in their check's message.
func (w *Workload) Spoke() string {
	if w == nil {
		return ""
	}
	for _, check := range w.Status.Checks {
		if match := reservation.FindStringSubmatch(check.Message); match != nil && w.Status.Cluster == "" {
			return match[1]
		}
	}
	return w.Status.Cluster
}

// Obstacle says what keeps the Workload out of the hub's queue until somebody acts, or is empty.
func (w *Workload) Obstacle() string {
	switch quota := w.Condition(QuotaReserved); {
	case w == nil || w.Is(QuotaReserved):
	case w.Deactivated():
		return "its Workload is deactivated"
	case Inadmissible(quota):
		return fmt.Sprintf("its Workload is inadmissible on the hub (%s: %s)", quota.Reason, quota.Message)
	}
	return ""
}

// Inadmissible reports whether a QuotaReserved condition blames the queue, and not a lack of quota.
func Inadmissible(quota *metav1.Condition) bool {
	// Newer releases of Kueue split Inadmissible into the other two.
	return quota != nil && slices.Contains([]string{"Inadmissible", "Misconfigured", "Suspended"}, quota.Reason)
}

// Requests needs a Workload, and returns the least that one flavor must have for it: that of its largest pod set, since
// each may get another flavor. Kueue may count more, such as init containers and a LimitRange's defaults.
func (w *Workload) Requests() corev1.ResourceList {
	largest := corev1.ResourceList{}
	for _, set := range w.Spec.PodSets {
		pod := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(1, resource.DecimalSI)}
		for _, container := range set.Template.Spec.Containers {
			// A limit stands in for a missing request.
			requests := corev1.ResourceList{}
			maps.Copy(requests, container.Resources.Limits)
			maps.Copy(requests, container.Resources.Requests)
			for name, request := range requests {
				sum := request.DeepCopy()
				sum.Add(pod[name])
				pod[name] = sum
			}
		}
		for name, each := range pod {
			each.Mul(ptr.Deref(set.MinCount, set.Count))
			if each.Cmp(largest[name]) > 0 {
				largest[name] = each
			}
		}
	}
	return largest
}
