package steer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
)

// offerAgain has MultiKueue look at waiting work when one of its spokes has returned. By itself, it looks only
// at the work of which that spoke has a copy. Any change to the Workload will do.
func (s *Steerer) offerAgain(ctx context.Context, w *work) error {
	if !w.waiting() {
		return nil
	}
	var returned []string
	for _, spoke := range w.spokes {
		connected := since(spoke.Status.Conditions, kueue.MultiKueueClusterActive)
		if active(spoke) && !slices.Contains(w.Status.NominatedClusterNames, spoke.Name) && !connected.Before(since(w.Status.Conditions, kueue.WorkloadQuotaReserved)) {
			returned = append(returned, spoke.Name+"@"+spoke.ResourceVersion)
		}
	}
	// Spokes that have been nominated since drop out of the list, which is no reason to write again.
	offered := strings.Split(w.Annotations[apiclient.OfferedAnnotation], ",")
	if !slices.ContainsFunc(returned, func(spoke string) bool { return !slices.Contains(offered, spoke) }) {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`, w.ResourceVersion, apiclient.OfferedAnnotation, strings.Join(returned, ","))
	if err := s.Hub.Patch(ctx, w.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return client.IgnoreNotFound(err)
	}
	logr.FromContextOrDiscard(ctx).Info("Had waiting work offered to a spoke that has returned", "spokes", returned)
	return nil
}
