// Command profiletable rewrites the table of behaviours by version in a page of the docs.
//
//	go run ./cmd/internal/profiletable DOC REPORT...
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spokeproof/spokeproof/cmd/internal/profilereport"
	"github.com/spokeproof/spokeproof/internal/quote"
)

const (
	begin = "<!-- table: begin -->"
	end   = "<!-- table: end -->"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "profiletable:", quote.Line(err.Error()))
		os.Exit(2)
	}
}

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("want a document and at least one report, as in: profiletable DOC REPORT")
	}
	var reports []*profilereport.Report
	for _, path := range args[1:] {
		report, err := profilereport.ReadFile(path)
		if err != nil {
			return err
		}
		if len(reports) > 0 && report.Profile != reports[0].Profile {
			return fmt.Errorf("%s: its profile is %q, and that of %s is %q", path, report.Profile, args[1], reports[0].Profile)
		}
		reports = append(reports, report)
	}
	doc, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	rewritten, err := withTable(string(doc), profilereport.Table(reports...))
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	return os.WriteFile(args[0], []byte(rewritten), 0o644)
}

func withTable(doc, table string) (string, error) {
	begins, ends := linesOf(doc, begin), linesOf(doc, end)
	if len(begins) != 1 || len(ends) != 1 || ends[0][0] < begins[0][0] {
		return "", fmt.Errorf("it must have one line %s, and below it one line %s", begin, end)
	}
	above, below := doc[:begins[0][1]], doc[ends[0][0]:]
	// Some renderers take a table that touches a comment for a part of the comment.
	table = "\n" + table + "\n"
	if strings.HasSuffix(above, "\r\n") {
		table = strings.ReplaceAll(table, "\n", "\r\n")
	}
	return above + table + below, nil
}

// linesOf returns the start and the end of each line that has only the marker.
func linesOf(doc, marker string) [][]int {
	return regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(marker)+`[ \t\r]*$\n?`).FindAllStringIndex(doc, -1)
}
