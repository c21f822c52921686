package admissioncheck

import (
	"errors"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestADryRunCountsOnlyIfKueueWouldGetTheSameAnswer(t *testing.T) {
	forbidden := func(why string) error {
		return apierrors.NewForbidden(batchv1.Resource("jobs"), "work", errors.New(why))
	}
	type asked struct{ asKueue, exact bool }
	always, never := func(asked) bool { return true }, func(asked) bool { return false }
	sameRequest := func(a asked) bool { return a.asKueue && a.exact }
	for err, counts := range map[error]func(asked) bool{
		nil:                               never,
		forbidden("exceeded quota: jobs"): always,
		apierrors.NewNotFound(batchv1.Resource("namespaces"), "ml"):               always,
		forbidden(`User "x" cannot create resource "jobs"`):                       func(a asked) bool { return a.asKueue },
		forbidden("the policy denied the request"):                                sameRequest,
		apierrors.NewInvalid(jobKind.GroupKind(), "work", nil):                    sameRequest,
		apierrors.NewBadRequest(`admission webhook "a" does not support dry run`): never,
		apierrors.NewAlreadyExists(batchv1.Resource("jobs"), "work"):              never,
	} {
		for _, a := range []asked{{false, false}, {false, true}, {true, false}, {true, true}} {
			s := &server{Controller: &Controller{KueuesCredentials: a.asKueue}}
			if got := s.wouldRefuseKueue(err, a.exact); got != counts(a) {
				t.Errorf("%v, with %+v: got %t", err, a, got)
			}
		}
	}
}
