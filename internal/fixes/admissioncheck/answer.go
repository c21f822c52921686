package admissioncheck

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/fixes/apiclient"
	"github.com/spokeproof/spokeproof/internal/fixes/hubrun"
)

// answer is what is written to a Workload's check. Only Pending and Ready are ever used: under
// MultiKueue, Rejected makes the Workload come back every second, and Retry wedges it.
type answer struct {
	state kueue.CheckState
	// label is the answer's name in metrics.
	label string
}

var (
	ready   = answer{kueue.CheckStateReady, "ready"}
	notOurs = answer{kueue.CheckStateReady, "not_ours"}
	pending = answer{kueue.CheckStatePending, "pending"}
)

// checksOf returns the positions of our checks in a Workload's status, and whether all are Ready.
func (s *server) checksOf(ctx context.Context, workload *kueue.Workload) (ours []int, allReady bool, err error) {
	allReady = true
	for i, state := range workload.Status.AdmissionChecks {
		var check kueue.AdmissionCheck
		if err := s.spoke.Cache.Get(ctx, client.ObjectKey{Name: string(state.Name)}, &check); client.IgnoreNotFound(err) != nil {
			return nil, false, err
		}
		if s.isOurs(&check) {
			ours = append(ours, i)
			allReady = allReady && state.State == kueue.CheckStateReady
		}
	}
	return ours, allReady, nil
}

// answer writes to our checks, unless they are Ready or say this already.
func (s *server) answer(ctx context.Context, workload *kueue.Workload, a answer, message string) error {
	ours, _, err := s.checksOf(ctx, workload)
	if err != nil {
		return err
	}
	message = hubrun.Clip(message)
	var ops []apiclient.Op
	for _, i := range ours {
		set := func(field string, value any) {
			ops = append(ops, apiclient.Op{Op: "add", Path: fmt.Sprintf("/status/admissionChecks/%d/%s", i, field), Value: value})
		}
		switch current := workload.Status.AdmissionChecks[i]; {
		case current.State == kueue.CheckStateReady:
		case current.State != a.state:
			set("state", a.state)
			set("lastTransitionTime", metav1.Now())
			set("message", message)
		case current.Message != message:
			set("message", message)
		}
	}
	if len(ops) == 0 {
		return nil
	}
	if err := s.spoke.Status().Patch(ctx, workload, apiclient.Edit(ops...)); err != nil {
		return client.IgnoreNotFound(err)
	}
	s.metrics.answers.WithLabelValues(s.spokeName, a.label).Inc()
	logr.FromContextOrDiscard(ctx).V(1).Info("Answered the admission check", "state", a.state, "message", message)
	return nil
}
