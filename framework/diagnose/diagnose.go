package diagnose

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/causes"
)

// DefaultGracePeriod is how long an operator is given to write a status before its absence counts.
const DefaultGracePeriod = 2 * time.Minute

// Source is a live cluster or a dump of one. Set one of Config, Path and Stream.
type Source struct {
	// Name is what the report calls the cluster. Sources of one name are one cluster.
	// It defaults to Config's host or to Path.
	Name string
	// Config reaches a live cluster. Its Timeout, for each request, defaults to 30 seconds.
	Config *rest.Config
	// Flags, such as "--context=hub", aim the oc commands of remedies at a live cluster. The default is none.
	Flags []string
	// Path is a dump's folder, file or archive.
	Path string
	// Stream is a dump's file or archive.
	Stream io.Reader
}

// Options configure [Run], [Why], [Check] and [Collect]. Only Hubs, or else From, is required.
type Options struct {
	// From is an archive that [Collect] wrote, as a Path or a Stream. It takes the place of Hubs, Spokes and Infra.
	From *Source
	// Hubs are the clusters that hold PipelineRuns, HostedClusters or ClusterInstances.
	Hubs []Source
	// Spokes are the clusters to which MultiKueue sends runs.
	Spokes []Source
	// Infra are the external clusters on which KubeVirt guests keep their volumes.
	Infra []Source
	// AllHubsGiven asserts that no other hub uses Spokes or Infra. By default an orphan is only
	// suspected, and its remedy deletes nothing.
	AllHubsGiven bool
	// Bugs are the ids or tickets that Run checks, and may include [report.StuckWorkloads]. The default is all.
	Bugs []string
	// Namespaces limit the findings, on every cluster. The default is all. One that no cluster shows is an error.
	Namespaces []string
	// AsOf is the time against which ages are measured. The default is a dump's capture time, else now.
	AsOf time.Time
	// GracePeriod defaults to [DefaultGracePeriod], or for Why to [DefaultWhyGracePeriod]. A negative value means none.
	GracePeriod time.Duration
}

// Run diagnoses a fleet. A cluster that refuses or does not answer is reported as unchecked. The
// error is for options or a dump that cannot be used, and for the end of ctx.
func Run(ctx context.Context, opts Options) (*report.Report, error) {
	selected, err := selectBugs(opts.Bugs)
	if err != nil {
		return nil, err
	}
	s, err := open(ctx, opts, selected.kinds())
	if err != nil {
		return nil, err
	}
	return s.diagnose(ctx, selected, opts.Namespaces)
}

func (s *session) diagnose(ctx context.Context, selected selection, namespaces []string) (*report.Report, error) {
	out := &report.Report{APIVersion: report.APIVersion, Kind: report.Kind, Warnings: s.Warnings}
	add := func(id string, findings []report.Finding, unchecked []report.Unchecked) {
		out.Findings, out.Unchecked = append(out.Findings, findings...), append(out.Unchecked, unchecked...)
		if len(unchecked) == 0 {
			out.Checked = append(out.Checked, id)
		}
	}
	var mistyped error
	err := s.Settle(ctx, func() {
		out.Findings, out.Unchecked, out.Checked = []report.Finding{}, []report.Unchecked{}, []string{}
		for _, rule := range selected.rules {
			result := rule.Run(s.fleet)
			add(rule.Bug.ID, result.Findings, result.Unchecked)
		}
		for _, result := range causes.FindDispatchBugs(s.fleet, selected.dispatch) {
			if selected.stuck && len(result.Unchecked) == 0 && len(result.Background) > 0 {
				// The search for stuck workloads reports those gaps, so the bug is neither repeated there nor called checked.
				out.Findings = append(out.Findings, result.Findings...)
				continue
			}
			add(result.Bug, result.Findings, slices.Concat(result.Unchecked, result.Background))
		}
		if selected.stuck {
			findings, unchecked := causes.Everything(s.fleet, out.Findings)
			add(report.StuckWorkloads, findings, unchecked)
		}
		mistyped = confirmNamespaces(out, s.fleet, namespaces, s.Kinds)
	})
	if err = cmp.Or(err, mistyped); err != nil {
		return nil, err
	}
	out.ObjectsRead = s.ObjectsRead() + s.collected
	return out, nil
}
