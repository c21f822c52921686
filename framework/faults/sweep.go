package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spokeproof/spokeproof/internal/faultplan"
)

// Scenario sets a case up afresh, runs its fix through [Injector.Run] with configs from [Injector.Config], calls
// [Injector.Wait], and describes the end state in words that do not depend on generated names.
type Scenario func(ctx context.Context, in *Injector) (endState string, err error)

// write is the nth applied write of its kind.
type write struct {
	request
	nth int
}

type crashKind string

const (
	stoppedBefore crashKind = "stopped before"
	stoppedAfter  crashKind = "stopped after"
	replyLost     crashKind = "no reply to"
)

type point = faultplan.Step[write, crashKind]

// Sweep runs a scenario once to record its fix's writes. For each, it then runs it with the fix stopped just before,
// stopped just after, and with the write applied but its reply lost. It returns how many of these points it tried.
// The error names each one whose end state differs from the first run's.
func Sweep(ctx context.Context, scenario Scenario) (points int, err error) {
	recorder := &Injector{}
	want, err := scenario(ctx, recorder)
	if err != nil {
		return 0, fmt.Errorf("with no fault: %w", err)
	}
	recorder.mu.Lock()
	writes := slices.Clone(recorder.writes)
	recorder.mu.Unlock()
	if len(writes) == 0 {
		return 0, errors.New("the fix made no write through the Injector")
	}

	var failures error
	crashes := func(write) []crashKind { return []crashKind{stoppedBefore, stoppedAfter, replyLost} }
	for _, plan := range faultplan.Extend(nil, writes, crashes) {
		if ctx.Err() != nil {
			return points, errors.Join(failures, context.Cause(ctx))
		}
		in := &Injector{point: &plan[0]}
		got, err := scenario(ctx, in)
		if err == nil {
			err = in.Wait(ctx)
		}
		if err == nil && got != want {
			err = fmt.Errorf("the end state is %q, not %q", got, want)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", in, err))
		}
		if !in.wasMissed() {
			points++
		}
	}
	if points == 0 {
		failures = errors.Join(failures, errors.New("no run made a write of the first run's"))
	}
	return points, failures
}
