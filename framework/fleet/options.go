package fleet

import (
	"io"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/internal/components"
)

// ErrNotBuilt is returned under [Options.NoBuild] when the cache lacks a component.
var ErrNotBuilt = components.ErrNotBuilt

// Options describe a fleet to start.
type Options struct {
	// Provider is "local", "kind" or "auto". The default is "auto": kind if it can run here, else local.
	Provider string
	// Needs is what the fleet must have. The default is a hub with no nodes.
	Needs catalog.Needs
	// Keep leaves the fleet running after this process has ended.
	Keep bool
	// NoBuild forbids building components that the cache lacks.
	NoBuild bool
	// Progress receives lines for people. By default they are dropped.
	Progress io.Writer
	// FailureLogs is a folder for the components' logs if the fleet does not start. By default they are dropped.
	FailureLogs string
}

func (o Options) progress() io.Writer {
	if o.Progress == nil {
		return io.Discard
	}
	return o.Progress
}
