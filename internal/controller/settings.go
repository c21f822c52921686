// Package controller runs the fixes that a hub can deploy, as one process.
package controller

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
)

// Settings say what the controller does, and so also which permissions it needs.
type Settings struct {
	// Fixes are the names of those that are on.
	Fixes sets.Set[string]
	// Namespaces limits every fix. Empty means all.
	Namespaces     []string
	KueueNamespace string
	// Installation is the name of the Deployment and of its Lease, which the run name policy's begins with.
	Installation string

	ControllerName    string
	Deadline          time.Duration
	Policy            pipelinedeps.Policy
	HealerGracePeriod time.Duration
	PrepareNamespaces []string
	GuardedResources  []string
}

// DefaultSettings run the named fixes, or else all that need no opting in, in every namespace and under the strictest policy.
func DefaultSettings(names ...string) Settings {
	s := Settings{
		Fixes: sets.New(names...), KueueNamespace: pipelinedeps.DefaultKueueNamespace,
		ControllerName: pipelinedeps.DefaultControllerName, Deadline: pipelinedeps.DefaultDeadline,
		HealerGracePeriod: 30 * time.Second,
	}
	if len(names) == 0 {
		for _, f := range fixes {
			if !f.optIn {
				s.Fixes.Insert(f.name)
			}
		}
	}
	return s
}

// Validate returns every reason for which the controller would not start.
func (s Settings) Validate() error {
	var errs []error
	if len(s.enabled()) == 0 {
		errs = append(errs, errors.New("every fix is off, which leaves the controller nothing to run"))
	}
	for _, f := range fixes {
		if f.validate != nil {
			errs = append(errs, f.validate(s))
		}
	}
	return errors.Join(errs...)
}
