// Package conform runs each bug's registered scenario and its controls, with none of our fixes, against what the user supplies.
package conform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/link"
	"github.com/spokeproof/spokeproof/internal/quote"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// session is one run of the command.
type session struct {
	Options
	destroy *command
	// lease is that of our own fleet, once a check has asked for it.
	lease *suite.Lease
}

// Run returns the report. It returns an error too if it was interrupted or could not clean up.
func Run(ctx context.Context, options Options) (_ *Report, err error) {
	s := &session{Options: options}
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	report := &Report{APIVersion: "spokeproof.dev/v1", Kind: "ConformanceReport", Date: metav1.Now(), Implementation: s.implementation()}
	defer func() {
		if s.lease != nil {
			err = errors.Join(err, s.lease.Close(ctx))
		}
	}()
	if err := s.startOwnFleet(ctx); err != nil {
		return nil, err
	}

	var checks []*check
	for _, bug := range s.bugs() {
		result := Result{Bug: bug.ID, Verdict: scenario.Inconclusive, Evidence: []string{}, asked: s.asked(bug)}
		ready, err := s.plan(ctx, bug)
		if err != nil {
			ready, result.Reason = nil, err.Error()
		}
		checks, report.Results = append(checks, ready), append(report.Results, result)
	}
	if err := s.confirm(ctx, checks); err != nil {
		return nil, err
	}
	report.Components = s.components(ctx)
	for i, ready := range checks {
		if ready != nil {
			err = errors.Join(err, s.try(ctx, ready, &report.Results[i]))
		}
	}
	return report, errors.Join(context.Cause(ctx), err)
}

// open checks all input, so that a mistake costs no cluster.
func (s *session) open(ctx context.Context) (err error) {
	if err := s.validate(); err != nil {
		return err
	}
	if s.DestroyCommand != "" {
		if s.destroy, err = parseCommand(s.DestroyCommand); err != nil {
			return fmt.Errorf("--destroy-command: %w", err)
		}
	}
	for _, cluster := range s.clusters() {
		if err := connect(cluster); err != nil {
			return fmt.Errorf("%s: %w", cluster.Name, err)
		}
	}
	if s.AllowDisruptive && s.RelayAddress == "" {
		hub, _, err := rest.DefaultServerUrlFor(s.Hub.Config)
		if err == nil {
			s.RelayAddress, _, err = link.AddressToward(ctx, hub.Hostname())
		}
		if err != nil {
			return fmt.Errorf("give a --relay-address: %w", err)
		}
	}
	return nil
}

func (s *session) bugs() []catalog.Bug {
	return slices.DeleteFunc(catalog.All(), func(bug catalog.Bug) bool { return len(s.Bugs) > 0 && !s.named(bug) })
}

func (s *session) named(bug catalog.Bug) bool {
	return slices.ContainsFunc(s.Bugs, func(b catalog.Bug) bool { return b.ID == bug.ID })
}

// asked reports whether the user came for a verdict on the bug: they named it, or supplied what only it needs.
func (s *session) asked(bug catalog.Bug) bool {
	sc, _ := scenario.For(bug)
	return s.named(bug) || s.onOwnFleet(bug) || sc.Requires.Queue && s.Queue != "" || sc.Requires.OwnQueues && s.AllowDisruptive
}

func (s *session) implementation() Implementation {
	i := Implementation{Name: s.Name, Version: s.Version, Settings: suite.SettingsFlags(s.Fleet)}
	if s.Hub != nil {
		i.Hub = s.Hub.Name
	}
	for _, spoke := range s.Spokes {
		i.Spokes = append(i.Spokes, spoke.Name)
	}
	if s.destroy != nil {
		i.DestroyProgram = s.destroy.program
	}
	return i
}

func (s *session) confirm(ctx context.Context, checks []*check) error {
	var objects []string
	for _, ready := range checks {
		if ready != nil && !ready.own {
			for _, part := range append(slices.Clone(ready.apart), ready) {
				for _, object := range part.env.Objects() {
					objects = append(objects, object.String())
				}
			}
		}
	}
	if len(objects) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if s.RelayAddress != "" {
		objects = append(objects, "listeners on "+s.RelayAddress+", through which the hub reaches these namespaces of the spokes with your credentials")
	}
	return s.Confirm(ctx, objects)
}

// try runs a check into its result, and cleans up.
func (s *session) try(ctx context.Context, ready *check, result *Result) error {
	progress := s.Fleet.Progress
	fmt.Fprintf(progress, "checking %s\n", result.Bug)
	result.Verdict, result.Reason = ready.run(ctx, func(format string, args ...any) {
		observed := fmt.Sprintf(format, args...)
		result.Evidence = append(result.Evidence, observed)
		fmt.Fprintln(progress, "  "+quote.Line(observed))
	})
	if ready.own {
		if err := s.lease.Fleet.Err(); err != nil {
			result.Verdict, result.Reason = scenario.Inconclusive, err.Error()
		}
	}
	if result.Verdict == scenario.Inconclusive && ctx.Err() != nil {
		result.Reason = "the run was interrupted"
	}
	if !ready.own || s.lease.Kept {
		fmt.Fprintln(progress, "  cleaning up")
	} else if len(ready.apart) == 0 {
		// Our own fleet takes everything with it. Only links would go on costing it something.
		return nil
	}
	return s.cleanUp(ctx, ready)
}
