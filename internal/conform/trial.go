package conform

import (
	"context"
	"fmt"
	"io"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/poll"
	"github.com/spokeproof/spokeproof/internal/quote"
)

// trial is a scenario while it runs.
type trial struct {
	result   *Result
	timeout  time.Duration
	progress io.Writer
}

// saw adds to the evidence.
func (t *trial) saw(format string, args ...any) {
	seen := fmt.Sprintf(format, args...)
	t.result.Evidence = append(t.result.Evidence, seen)
	fmt.Fprintln(t.progress, "  "+quote.Line(seen))
}

// await calls look until it returns nil. If time runs out, the error holds its last answer.
func (t *trial) await(ctx context.Context, what string, look func(context.Context) error) error {
	return poll.Within(ctx, t.timeout, what, look)
}

// failedControl is the error of a control that did not hold, after which the scenario would prove nothing.
func failedControl(err error) error { return fmt.Errorf("a control failed: %w", err) }

// exists reads into a copy of the object of that kind and name.
func exists(ctx context.Context, c client.Reader, object client.Object) (bool, error) {
	latest, _ := object.DeepCopyObject().(client.Object)
	err := c.Get(ctx, client.ObjectKeyFromObject(object), latest)
	return err == nil, client.IgnoreNotFound(err)
}
