package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"knative.dev/pkg/apis"

	"github.com/spokeproof/spokeproof/internal/outcome"
	"github.com/spokeproof/spokeproof/internal/poll"
)

// judgeStall creates a run, and tells a silent stall from a run that is refused, explained or executed.
// The sign returns nil once MultiKueue has done all that it will, and the grace period runs from then.
func (c *queueCheck) judgeStall(ctx context.Context, t *trial, what string, run *placed, sign func(outcome.Dispatch) error) (Verdict, string, error) {
	if err := c.create(ctx, run); apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		t.saw("scenario: %v", err)
		return NotAffected, what + " is refused", nil
	} else if err != nil {
		return "", "", err
	}
	var (
		seen  outcome.Dispatch
		since time.Time
	)
	err := poll.Within(ctx, t.timeout+c.grace, what+" to start, be explained or stall", func(ctx context.Context) (err error) {
		if seen, err = c.watch(run).Dispatch(ctx); err != nil || !seen.Silent() {
			return err
		}
		if err := sign(seen); err != nil {
			since = time.Time{}
			return err
		}
		if since = cmp.Or(since, time.Now()); time.Since(since) < c.grace {
			return errors.New("the grace period is running")
		}
		return nil
	})
	switch {
	case err != nil:
		return "", "", err
	case seen.Silent():
		t.saw("scenario: %s, and %s later the run had no condition", seen, c.grace)
		return Affected, what + " stalls, and nothing says why", nil
	case !seen.Run.HasStarted():
		condition := seen.Run.Status.GetCondition(apis.ConditionSucceeded)
		t.saw("scenario: the hub says %s: %s", condition.Reason, condition.Message)
		return NotAffected, "the hub says why " + what + " has not started", nil
	}
	result, err := c.watch(run).Await(ctx, t.timeout)
	if err == nil && !result.Succeeded {
		err = fmt.Errorf("the run failed for another cause than this bug: %s", result.Detail())
	}
	if err != nil {
		return "", "", err
	}
	t.saw("scenario: the run ended with %s", result.Detail())
	return NotAffected, what + " succeeded on " + result.Cluster, nil
}
