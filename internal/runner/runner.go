// Package runner is spokeproof run: it selects specs, opens a stage, runs them in parallel and reads their report.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/artifacts"
	"github.com/spokeproof/spokeproof/internal/labels"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/internal/summary"
)

// Options describe a run.
type Options struct {
	// Bugs are ids or tickets. With none, all bugs run.
	Bugs        []string
	LabelFilter string
	// Files are the user's own Tekton files, which run in place of the other specs.
	Files []string
	// Fleet describes the fleet, but for its needs, which come from the specs. Its Progress gets all but the table.
	Fleet fleet.Options
	// Fixes is "on" or "off".
	Fixes string
	// Leave runs only reproduce specs, and leaves their objects on a kept fleet.
	Leave bool
	// Procs is how many specs run at once; 0 chooses.
	Procs int
	// Seed orders the specs; 0 chooses.
	Seed    int64
	Verbose bool
}

// Result is what became of a run that reached its specs.
type Result struct {
	Summary summary.Summary
	Passed  bool
}

// Run runs the specs. It may return a result and an error, when specs ran and then the run broke.
func Run(ctx context.Context, options Options) (*Result, error) {
	filter, selection, err := selectSpecs(ctx, &options)
	if err != nil {
		return nil, err
	}
	// Specs mostly wait for controllers, so more run at once than there are cores.
	options.Procs = min(cmp.Or(options.Procs, min(5*runtime.NumCPU(), 12)), selection.Specs)

	options.Fleet.Needs, options.Fleet.Keep = selection.Needs, options.Fleet.Keep || options.Leave
	stage, err := suite.Open(ctx, cmp.Or(os.Getenv(suite.ArtifactsVariable), artifacts.Default), options.Fleet)
	if err != nil {
		return nil, err
	}
	result, err := runOn(ctx, stage, filter, options)
	if stage.Kept {
		fmt.Fprintf(options.Fleet.Progress, "the fleet is kept until `spokeproof down`; its kubeconfig is %s\n", stage.Fleet.Kubeconfig())
	}
	return result, errors.Join(err, stage.Close(ctx))
}

func runOn(ctx context.Context, stage *suite.Stage, filter string, options Options) (*Result, error) {
	passed, err := runGinkgo(ctx, stage, filter, options)
	if err != nil {
		return nil, err
	}
	broken := cmp.Or(context.Cause(ctx), stage.Fleet.Err())
	report, err := summary.Read(stage.Artifacts.Report())
	if err != nil {
		return nil, cmp.Or(broken, fmt.Errorf("the specs left no report: %w", err))
	}
	fmt.Fprintf(options.Fleet.Progress, "results are in %s: start with report.html\n", stage.Artifacts)
	result := &Result{Summary: summary.Of(report, suite.Bugs()), Passed: passed}
	if broken == nil && result.Summary.Executed == 0 {
		broken = errors.New("no spec was executed")
	}
	return result, broken
}

// selectSpecs checks all input, so that a mistake costs no cluster.
func selectSpecs(ctx context.Context, options *Options) (filter string, selection suite.Selection, err error) {
	if options.Procs < 0 {
		return "", selection, fmt.Errorf("--procs must not be negative, and is %d", options.Procs)
	}
	if err := suite.ValidateFixes(options.Fixes); err != nil {
		return "", selection, err
	}
	if filter, err = labelFilter(options.Bugs, options.LabelFilter); err != nil {
		return "", selection, err
	}
	if err := errors.Join(useFiles(ctx, options), os.Setenv(suite.FixesVariable, options.Fixes)); err != nil {
		return "", selection, err
	}
	if options.Leave {
		filter = suite.Both(filter, labels.Reproduce)
		if options.LabelFilter == "" {
			filter = suite.Both(filter, labels.Headline)
		}
	}
	config := types.NewDefaultSuiteConfig()
	config.LabelFilter = suite.Filter(filter)
	selection, err = suite.Select(config)
	return config.LabelFilter, selection, err
}

func labelFilter(bugs []string, filter string) (string, error) {
	var ofBugs []string
	for _, name := range bugs {
		bug, err := catalog.Find(name)
		if err != nil {
			return "", err
		}
		ofBugs = append(ofBugs, bug.Label())
	}
	return suite.Both(strings.Join(ofBugs, " || "), filter), nil
}
