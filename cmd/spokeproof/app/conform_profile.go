package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/spokeproof/spokeproof/cmd/internal/conform"
	"github.com/spokeproof/spokeproof/cmd/internal/profilereport"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

// profileFiles are the formats in which a profile's report is always saved.
var profileFiles = map[string]string{"json": "report.json", "junit": "junit.xml", "html": "report.html"}

func runProfile(cmd *cobra.Command, options conform.Options, selection []string, format string) error {
	behaviours, err := multikueueprofile.Select(selection...)
	if err != nil {
		return err
	}
	dir := filepath.Join(suite.FromEnvironment().Artifacts, "profile")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	report, err := conform.RunProfile(cmd.Context(), options, behaviours)
	if report == nil {
		return err
	}
	report.Spokeproof = thisBuild()
	for format, name := range profileFiles {
		err = errors.Join(err, saveFile(filepath.Join(dir, name), func(out io.Writer) error { return printProfileReport(out, format, report) }))
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "results are in %s: start with report.html\n", dir)
	switch err = errors.Join(err, printProfileReport(cmd.OutOrStdout(), format, report)); {
	case err != nil:
		return err
	case report.Count(profilereport.Failed) > 0:
		return errFound
	case report.Count(profilereport.Inconclusive) > 0:
		return errors.New("some behaviours are inconclusive")
	case report.Count(profilereport.Passed) == 0:
		return errors.New("every behaviour was skipped")
	}
	return nil
}

func saveFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

func printProfileReport(out io.Writer, format string, report *profilereport.Report) error {
	render, special := map[string]func() ([]byte, error){"junit": report.JUnit, "html": report.HTML}[format]
	if !special {
		return printReport(out, format, report)
	}
	text, err := render()
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}
