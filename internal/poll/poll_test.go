package poll_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/spokeproof/spokeproof/internal/poll"
)

func TestATimeoutReportsTheLastAnswerAndNotTheRateLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := flowcontrol.NewTokenBucketRateLimiter(0.5, 1)
		err := poll.Within(t.Context(), 3*time.Second, "the operator", func(ctx context.Context) error {
			if err := limiter.Wait(ctx); err != nil {
				return err
			}
			return errors.New("it has no status")
		})
		NewWithT(t).Expect(err).To(MatchError("waiting for the operator: timed out after 3s; last: it has no status"))
	})
}

func TestTheWaitEndsWithTheFirstSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looks := 0
		err := poll.Within(t.Context(), time.Hour, "many looks", func(context.Context) error {
			if looks++; looks < 200 {
				return errors.New("too few")
			}
			return nil
		})
		NewWithT(t).Expect(looks, err).To(Equal(200))
	})
}

func TestAnInterruptEndsALookThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, interrupt)
		err := poll.Within(ctx, time.Hour, "an answer", func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		NewWithT(t).Expect(err).To(And(MatchError(context.Canceled), Not(MatchError(ContainSubstring("timed out")))))
	})
}

func TestACheckThatGivesUpEndsTheWaitWithItsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		forbidden := errors.New("forbidden")
		err := poll.Within(t.Context(), time.Hour, "the run", func(context.Context) error { return poll.GiveUp(forbidden) })
		NewWithT(t).Expect(err).To(And(MatchError(forbidden), MatchError("waiting for the run: forbidden")))
	})
}
