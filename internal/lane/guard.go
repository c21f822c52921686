package lane

import (
	"context"

	"github.com/spokeproof/spokeproof/framework/faults"
)

// AddGuard is a placeholder.
func (l *Lane) AddGuard(*faults.Injector) func(context.Context) error { return nil }
