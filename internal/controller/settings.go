// Package controller runs the fixes that a hub can deploy, as one process.
package controller

import (
	"errors"
	"time"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
)

// Settings say what the controller does, and so also which permissions it needs.
type Settings struct {
	// Namespaces limits both fixes. Empty means all.
	Namespaces []string

	PipelineDeps   bool
	ControllerName string
	Deadline       time.Duration
	KueueNamespace string
	Policy         pipelinedeps.Policy

	Healer            bool
	HealerGracePeriod time.Duration
}

// DefaultSettings run both fixes in every namespace, under the strictest policy.
func DefaultSettings() Settings {
	return Settings{
		PipelineDeps:      true,
		ControllerName:    pipelinedeps.DefaultControllerName,
		Deadline:          pipelinedeps.DefaultDeadline,
		KueueNamespace:    pipelinedeps.DefaultKueueNamespace,
		Healer:            true,
		HealerGracePeriod: 30 * time.Second,
	}
}

// Validate returns every reason for which the controller would not start.
func (s Settings) Validate() error {
	var errs []error
	if !s.PipelineDeps && !s.Healer {
		errs = append(errs, errors.New("both fixes are off, which leaves nothing to run"))
	}
	// The library reads these zero values as its defaults, which is not what someone who types them means.
	if s.Deadline == 0 {
		errs = append(errs, errors.New("the deadline must be more than zero"))
	}
	if s.ControllerName == "" || s.KueueNamespace == "" {
		errs = append(errs, errors.New("the controller name and Kueue's namespace must not be empty"))
	}
	return errors.Join(append(errs, s.pipelineDeps().Validate())...)
}

func (s Settings) pipelineDeps() pipelinedeps.Options {
	return pipelinedeps.Options{
		ControllerName: s.ControllerName, Namespaces: s.Namespaces, Deadline: s.Deadline,
		KueueNamespace: s.KueueNamespace, Policy: s.Policy,
	}
}
