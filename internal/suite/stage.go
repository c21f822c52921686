package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/artifacts"
)

const downTimeout = 5 * time.Minute

// Stage is the fleet and the results folder of a run.
type Stage struct {
	Fleet     *fleet.Fleet
	Artifacts artifacts.Dir

	// borrowed is true if the fleet outlives the run.
	borrowed bool
	release  func()
}

// Open claims the results folder, and attaches to the fleet that the environment names or starts one.
func Open(ctx context.Context, artifactsPath string, options fleet.Options) (*Stage, error) {
	dir, release, err := artifacts.Claim(artifactsPath)
	if err != nil {
		return nil, err
	}
	options.FailureLogs = dir.Fleet()
	f, attached, err := UpOrAttach(ctx, options)
	if err != nil {
		release()
		return nil, err
	}
	return &Stage{Fleet: f, Artifacts: dir, borrowed: attached || options.Keep, release: release}, nil
}

// UpOrAttach attaches to the fleet that the environment names, or else starts one.
func UpOrAttach(ctx context.Context, options fleet.Options) (f *fleet.Fleet, attached bool, err error) {
	dir := os.Getenv(FleetVariable)
	if dir == "" {
		f, err = fleet.Up(ctx, options)
		return f, false, err
	}
	if f, err = fleet.Attach(dir); err != nil {
		return nil, false, fmt.Errorf("%s: %w", FleetVariable, err)
	}
	if !f.Serves(options.Needs) {
		return nil, false, fmt.Errorf("%s: the fleet at %s lacks parts that the selected specs need", FleetVariable, dir)
	}
	if options.Progress != nil {
		fmt.Fprintf(options.Progress, "provider: %s (that of the running fleet in %s)\n", f.Provider(), FleetVariable)
	}
	return f, true, nil
}

// Close ends the fleet, even after an interrupt, unless it outlives the run.
func (s *Stage) Close(ctx context.Context) error {
	defer s.release()
	if s.borrowed {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), downTimeout)
	defer cancel()
	return s.Fleet.Down(ctx)
}

// SkipReason explains why a Go test must go without a fleet, or is "" if it need not.
func SkipReason(ctx context.Context, options fleet.Options) string {
	if testing.Short() {
		return "skipping the cluster tests under -short"
	}
	options.Progress = io.Discard
	if options.NoBuild && os.Getenv(FleetVariable) == "" {
		if err := fleet.Prepare(ctx, options); errors.Is(err, fleet.ErrNotBuilt) {
			return fmt.Sprintf("skipping the cluster tests: %v. Build them with `make components`, or run `make test`.", err)
		}
	}
	return ""
}
