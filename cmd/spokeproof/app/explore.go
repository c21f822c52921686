package app

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/spokeproof/spokeproof/cmd/internal/explore"
	"github.com/spokeproof/spokeproof/internal/suite"
)

func newExploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Look for new bugs in MultiKueue, by disturbing ordinary workloads at each of their events",
		Long: `Look for new bugs in MultiKueue, by disturbing ordinary workloads at each of their events.

It starts a fleet of its own, and never runs on yours. A broken invariant is confirmed, shrunk to the fewest
disturbances, and saved under $ARTIFACTS/explore as a file that --replay runs. Ctrl-C keeps what was found.

A replay uses the Kueue version and the fixes that its file names, unless you give those flags.

Exit status: 0 nothing was found, or no replay showed its finding; 1 something was; 2 could not run, or had no verdict.`,
		Example: `  spokeproof explore --duration 10m
  spokeproof explore --kueue-version v0.17.0 --seed 7
  spokeproof explore --replay _artifacts/explore/NoRerun-1a2b3c4d.yaml --with-fixes`,
		Args: cobra.NoArgs,
	}
	var (
		options = explore.Options{Dir: filepath.Join(suite.FromEnvironment().Artifacts, "explore")}
		own     = addOwnFleetFlags(cmd).withSettings(cmd)
		output  = outputFlag(cmd, "text", "json", "yaml")
		flags   = cmd.Flags()
	)
	flags.Int64Var(&options.Seed, "seed", 0, "the `NUMBER` that decides the order of the plans (default: from the clock)")
	flags.DurationVar(&options.Duration, "duration", time.Hour, "how long to search")
	flags.IntVar(&options.Trials, "trials", 0, "stop after this many plans (default: no limit)")
	flags.IntVar(&options.Disturbances, "disturbances", 3, "how many a plan has at most")
	flags.IntVar(&options.Lanes, "lanes", 0, "how many trials run at once (default: by the number of cores)")
	flags.BoolVar(&options.WithFixes, "with-fixes", false, "run the dispatch guard in every trial")
	replay := flags.StringArray("replay", nil, "run the finding in this `FILE` in place of a search; repeatable")
	flags.IntVar(&options.Repeat, "repeat", 1, "how many times to replay each finding")
	for _, search := range []string{"seed", "duration", "trials", "disturbances"} {
		cmd.MarkFlagsMutuallyExclusive("replay", search)
	}

	cmd.RunE = printableErrors(func(cmd *cobra.Command, _ []string) error {
		options.Fleet = own.options(cmd)
		for _, path := range *replay {
			finding, err := explore.ReadFinding(path)
			if err != nil {
				return err
			}
			if options.Replay = append(options.Replay, finding); !flags.Changed("kueue-version") {
				options.Fleet.KueueVersion = options.Replay[0].KueueVersion
			}
			if !flags.Changed("with-fixes") {
				options.WithFixes = options.Replay[0].WithFixes
			}
			if finding.KueueVersion != options.Fleet.KueueVersion && !flags.Changed("kueue-version") || finding.WithFixes != options.WithFixes && !flags.Changed("with-fixes") {
				return fmt.Errorf("%s and %s were found with different versions or fixes: replay them apart, or give --kueue-version and --with-fixes", (*replay)[0], path)
			}
		}
		if len(*replay) == 0 {
			if flags.Changed("repeat") {
				return errors.New("--repeat goes with --replay")
			}
			if !flags.Changed("seed") {
				options.Seed = time.Now().Unix()
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "seed: %d\n", options.Seed)
		}
		silenceLibraries()
		report, err := explore.Run(cmd.Context(), options)
		if report == nil {
			return err
		}
		saved := saveFile(filepath.Join(options.Dir, "report.json"), func(out io.Writer) error { return printJSON(out, report) })
		switch err = errors.Join(err, saved, printReport(cmd.OutOrStdout(), output.value, report)); {
		case err != nil:
			return err
		case slices.ContainsFunc(report.Findings, func(found explore.Found) bool { return found.Seen > 0 }):
			return errFound
		case report.Verdicts() == 0:
			return errors.New("no trial had a verdict")
		case len(*replay) > 0 && len(report.Unconfirmed) > 0:
			return errors.New("the finding did not come again, but another invariant was broken")
		}
		return nil
	})
	return cmd
}
