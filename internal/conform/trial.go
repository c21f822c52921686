package conform

import (
	"context"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/quote"
)

const pollInterval = 150 * time.Millisecond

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
	return until(ctx, t.timeout, what, look)
}

func until(ctx context.Context, timeout time.Duration, what string, look func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		err := look(ctx)
		if ctx.Err() == nil || last == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("timed out after %s waiting for %s: %w", timeout, what, last)
	}
	return nil
}

// failedControl is the error of a control that did not hold, after which the scenario would prove nothing.
func failedControl(err error) error { return fmt.Errorf("a control failed: %w", err) }

// exists reads into a copy of the object of that kind and name.
func exists(ctx context.Context, c client.Reader, object client.Object) (bool, error) {
	latest, _ := object.DeepCopyObject().(client.Object)
	err := c.Get(ctx, client.ObjectKeyFromObject(object), latest)
	return err == nil, client.IgnoreNotFound(err)
}
