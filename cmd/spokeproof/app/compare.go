package app

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/spokeproof/spokeproof/cmd/internal/profilereport"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Show what an upgrade or a setting mends and breaks, from two reports of a profile",
		Long: `Show what going from report A to report B mends and breaks.

A and B are what "conform --profile" printed with -o json or -o yaml, of at most 16 MiB each. One of them may be
"-" for standard input.

A regression is a test that passed in A and fails in B. A test that passed in A and is inconclusive or missing in B
could hide one. A test that B skipped, or that fails in B and did not pass in A, is listed and is no error.

Exit status: 0 no regression, 1 a regression, 2 could not run, could compare nothing, or a regression could be hidden.`,
		Example: `  spokeproof conform --profile multikueue -o json > before.json
  spokeproof conform --profile multikueue --with-fixes -o json > after.json
  spokeproof compare before.json after.json`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) != 2:
				return errors.New("give two reports: the earlier one, and then the later one")
			case args[0] == "-" && args[1] == "-":
				return errors.New("only one of the reports can come from standard input")
			}
			return nil
		},
	}
	output := outputFlag(cmd, "text", "json", "yaml")

	cmd.RunE = printableErrors(func(cmd *cobra.Command, args []string) (err error) {
		var reports [2]*profilereport.Report
		for i, path := range args {
			if path == "-" {
				reports[i], err = profilereport.Read("standard input", cmd.InOrStdin())
			} else {
				reports[i], err = profilereport.ReadFile(path)
			}
			if err != nil {
				return err
			}
		}
		comparison, err := profilereport.Compare(reports[0], reports[1])
		if err != nil {
			return err
		}
		comparison.Spokeproof, comparison.A.File, comparison.B.File = thisBuild(), args[0], args[1]
		if err := printReport(cmd.OutOrStdout(), output.value, comparison); err != nil {
			return err
		}
		if len(comparison.Broken) > 0 {
			return errFound
		}
		return comparison.Doubt()
	})
	return cmd
}
