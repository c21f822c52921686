package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/spokeproof/spokeproof/framework/fleet"
)

const downTimeout = 5 * time.Minute

// ErrNoIntegration refuses to start a fleet on which no PipelineRun would ever be queued.
var ErrNoIntegration = errors.New("--no-integration needs a kept fleet that runs your own integration: " +
	"start one with `spokeproof up --no-integration` and the same Kueue flags, and for your own files name it in " + FleetVariable)

// Lease is one run's use of a fleet.
type Lease struct {
	Fleet *fleet.Fleet
	// Kept is true if the fleet outlives the run.
	Kept bool

	inUse *flock.Flock
}

// Acquire returns the fleet that UseFleet names, or else a kept one that fits and that no run is using, or else a new one.
func (s Settings) Acquire(ctx context.Context) (*Lease, error) { return s.acquire(ctx, false) }

func (s Settings) acquire(ctx context.Context, upToDate bool) (*Lease, error) {
	if s.UseFleet != "" {
		return s.AcquireFresh(ctx)
	}
	options := s.Fleet
	kept, err := fleet.Kept(ctx, options)
	if err != nil {
		return nil, err
	}
	for _, f := range kept {
		if upToDate && f.Outdated() {
			if options.Progress != nil {
				fmt.Fprintf(options.Progress, "note: the fleet at %s was started by an older spokeproof, so these specs get another\n", f.Dir())
			}
			continue
		}
		// Some specs need a whole cluster to themselves, so two runs never share a fleet unasked.
		if lease := (&Lease{Fleet: f, Kept: true}); runsAll(f, options.StandIns) && lease.reserve() {
			announce(options.Progress, f, "that of the kept fleet; "+FleetVariable+"="+NewFleet+" starts another")
			return lease, nil
		}
	}
	return s.AcquireFresh(ctx)
}

// AcquireFresh is Acquire for work that must not meet what others have left, unless UseFleet names a fleet.
func (s Settings) AcquireFresh(ctx context.Context) (*Lease, error) {
	options := s.Fleet
	if dir := s.namedFleet(); dir != "" {
		f, err := fleet.Attach(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", FleetVariable, err)
		}
		// An older fleet still serves all else, and what has to wait for a timeout says why it cannot run.
		if options.Needs.ShortTimeouts = false; !f.Serves(options.Needs) {
			return nil, fmt.Errorf("%s: the fleet at %s lacks parts that the selected bugs need", FleetVariable, dir)
		}
		if options.TektonVersion+options.KueueVersion != "" {
			return nil, fmt.Errorf("%s names a running fleet, whose versions cannot be changed", FleetVariable)
		}
		if len(SettingsFlags(options)) > 0 {
			if err := f.CheckSettings(options); err != nil {
				return nil, fmt.Errorf("%s: %w", FleetVariable, err)
			}
		}
		announce(options.Progress, f, "that of the running fleet in "+FleetVariable)
		return &Lease{Fleet: f, Kept: true}, nil
	}
	if options.NoIntegration && options.Needs.Pipelines {
		return nil, ErrNoIntegration
	}
	if options.Keep {
		options.StandIns = fleet.StandIns()
	}
	f, err := fleet.Up(ctx, options)
	if err != nil {
		return nil, err
	}
	lease := &Lease{Fleet: f, Kept: options.Keep}
	lease.reserve()
	return lease, nil
}

func (s Settings) namedFleet() string {
	if s.UseFleet == NewFleet {
		return ""
	}
	return s.UseFleet
}

func runsAll(f *fleet.Fleet, standIns []string) bool {
	return sets.New(f.StandIns()...).HasAll(standIns...)
}

func announce(progress io.Writer, f *fleet.Fleet, why string) {
	if progress == nil {
		return
	}
	fmt.Fprintf(progress, "provider: %s (%s)\n", f.Provider(), why)
	if !runsAll(f, fleet.StandIns()) {
		fmt.Fprintln(progress, "note: this fleet has stand-ins left out; stop any operator that runs in their place, or it will act on the specs' objects")
	}
}

func (l *Lease) reserve() bool {
	l.inUse = flock.New(filepath.Join(l.Fleet.Dir(), "in-use"))
	locked, _ := l.inUse.TryLock() // A folder that has just gone is not reserved.
	return locked
}

// Close ends the fleet, even after an interrupt, unless it outlives the run.
func (l *Lease) Close(ctx context.Context) error {
	if l.inUse != nil {
		defer l.inUse.Close()
	}
	if l.Kept {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), downTimeout)
	defer cancel()
	return l.Fleet.Down(ctx)
}
