package diagnose

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/causes"
	"github.com/spokeproof/spokeproof/internal/diagnose/collection"
)

// Collect writes an archive of live clusters, from which [Run], [Why] and [Check] give the same answers through Options.From.
// It holds no Secret's value and no kubeconfig, and environment variables and other free text are redacted.
// A cluster or a kind that cannot be read is recorded as such, and named in gaps. build may be nil.
func Collect(ctx context.Context, archive io.Writer, build *report.Build, opts Options) (gaps []string, _ error) {
	for _, from := range slices.Concat(opts.Hubs, opts.Spokes, opts.Infra) {
		if from.Config == nil {
			return nil, fmt.Errorf("%s is a dump, and only live clusters can be collected", from.Name)
		}
	}
	if opts.From != nil {
		return nil, errors.New("only live clusters can be collected")
	}
	s, err := openOneHub(ctx, opts, everything().kinds())
	if err != nil {
		return nil, err
	}
	if err := s.Settle(ctx, func() {
		for _, c := range slices.Concat(s.fleet.Hubs, s.fleet.Spokes) {
			for _, query := range causes.Lists(opts.Namespaces) {
				c.Answer(query)
			}
		}
	}); err != nil {
		return nil, err
	}
	// The rules then fetch the rest of what they need. That depends on their settings, which the archive's reader chooses.
	s.fleet.AllHubsGiven = true
	for _, s.fleet.Grace = range []time.Duration{-1, DefaultWhyGracePeriod, s.fleet.Grace} {
		if _, err := s.diagnose(ctx, everything(), opts.Namespaces); err != nil {
			return nil, err
		}
	}
	if err := s.Settle(ctx, func() { causes.Setup(s.fleet) }); err != nil {
		return nil, err
	}
	manifest, err := collection.Write(archive, s.fleet, build)
	if err != nil {
		return nil, err
	}
	return manifest.Gaps(), nil
}
