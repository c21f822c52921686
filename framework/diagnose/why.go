package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/causes"
)

// DefaultWhyGracePeriod is how long [Why] gives a controller to react, before its silence counts as a cause.
const DefaultWhyGracePeriod = 20 * time.Second

// Why explains where one object on a hub stands. Its Kind is written as for kubectl, such as "job" or "pipelineruns.tekton.dev",
// and its APIVersion is ignored. A spoke that refuses or does not answer is reported as unseen. The error is for options
// or a dump that cannot be used, and for an object that was not found.
func Why(ctx context.Context, object report.Object, opts Options) (*report.Explanation, error) {
	if object.Kind == "" || len(validation.IsDNS1123Subdomain(object.Name)) > 0 || len(validation.IsDNS1123Label(object.Namespace)) > 0 {
		return nil, fmt.Errorf("%q is not a kind with the namespace and name of an object", object)
	}
	opts.GracePeriod, opts.Namespaces = cmp.Or(opts.GracePeriod, DefaultWhyGracePeriod), []string{object.Namespace}
	s, err := openOneHub(ctx, opts, everything().kinds())
	if err != nil {
		return nil, err
	}
	var out *report.Explanation
	var failure error
	if err := s.Settle(ctx, func() { out, failure = causes.Explain(s.fleet, object.Kind, object.Namespace, object.Name) }); err != nil {
		return nil, err
	}
	if failure != nil && len(s.Warnings) > 0 {
		failure = fmt.Errorf("%w. Not all of the dump could be read: %s", failure, s.Warnings[0])
	}
	if failure != nil {
		return nil, failure
	}
	out.Warnings = s.Warnings
	return out, nil
}

// Check verifies a hub's MultiKueue set-up against its spokes, for each LocalQueue whose work is dispatched.
// It needs no work to have been sent. The error is for options or a dump that cannot be used.
func Check(ctx context.Context, opts Options) (*report.SetupCheck, error) {
	s, err := openOneHub(ctx, opts, selection{stuck: true}.kinds())
	if err != nil {
		return nil, err
	}
	out := &report.SetupCheck{APIVersion: report.APIVersion, Kind: "SetupCheck", Warnings: s.Warnings}
	mistyped := -1
	err = s.Settle(ctx, func() {
		out.Checks = causes.Setup(s.fleet)
		mistyped = slices.IndexFunc(opts.Namespaces, func(name string) bool { return s.fleet.Hubs[0].LacksNamespace(name, s.Kinds) })
	})
	if err == nil && mistyped >= 0 {
		err = fmt.Errorf("the hub has no namespace %q", opts.Namespaces[mistyped])
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}
