package profilereport

import (
	"bytes"
	_ "embed" // For the page.
	"fmt"
	"html/template"
	"strings"

	"github.com/spokeproof/spokeproof/internal/quote"
)

//go:embed page.html
var pageSource string

// The template escapes markup, and "line" spells out the characters that could hide or reorder text.
var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"line":        func(value any) string { return quote.Line(fmt.Sprint(value)) },
	"linkable":    func(f fact) bool { return f.Address && linkable(f.Text) != nil },
	"explanation": Test.explanation,
	"timeline":    Test.timelineRows,
	"source":      sourceFact,
	"sourceName":  sourceName,
	"duration":    duration,
}).Parse(pageSource))

type page struct {
	Profile, Summary string
	Verdict          Result
	Judged           []fact
	Counts           [][]string
	Problems         []Test
	Topics, Skipped  []group
}

// HTML renders the report as one page that has no script and loads nothing.
func (r *Report) HTML() ([]byte, error) {
	var counts []string
	for _, result := range results {
		counts = append(counts, fmt.Sprintf("%d %s", r.Count(result), result))
	}
	var out bytes.Buffer
	err := pageTemplate.Execute(&out, page{
		Profile: r.Profile, Summary: strings.Join(counts, ", "), Verdict: r.verdict(), Judged: r.judged(), Counts: r.counts(),
		Problems: r.with(Failed, Inconclusive), Topics: byTopic(r.Tests), Skipped: r.skippedByReason(),
	})
	if err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// verdict is Passed only if something was tried, and all that was tried passed.
func (r *Report) verdict() Result {
	switch passed := r.Count(Passed); {
	case r.Count(Failed) > 0:
		return Failed
	case passed == 0 || passed+r.Count(Skipped) < len(r.Tests):
		return Inconclusive
	}
	return Passed
}
