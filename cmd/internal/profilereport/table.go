package profilereport

import (
	"cmp"
	"strings"

	"github.com/spokeproof/spokeproof/internal/quote"
)

var (
	markdownText = strings.NewReplacer(
		`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
	)
	markdownAddress = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "|", "%7C", "<", "%3C", ">", "%3E", `\`, "%5C", "`", "%60")
)

// Table renders a Markdown table with a row for each test and a column for each report, for a page in the docs folder.
// A test is described as the first report that has it describes it.
func Table(reports ...*Report) string {
	heading := []string{"Behaviour", "Level", "Promise", "Source"}
	var columns []map[string]Test
	for _, r := range reports {
		title := markdown(cmp.Or(r.Subject.Versions["kueue"], "unknown version"))
		if r.Subject.WithFixes {
			title += " with fixes"
		}
		heading, columns = append(heading, title), append(columns, r.byName())
	}
	var table strings.Builder
	writeRow := func(cells []string) { table.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	writeRow(heading)
	table.WriteString(strings.Repeat("|---", len(heading)) + "|\n")
	for _, test := range union(reports...) {
		row := []string{markdown(test.Name), markdown(test.Level), markdown(test.Promise), sourceCell(test.Source)}
		for _, column := range columns {
			row = append(row, resultCell(column[test.Name]))
		}
		writeRow(row)
	}
	return table.String()
}

func sourceCell(source string) string {
	if linkable(source) == nil {
		return markdown(cmp.Or(source, "ours"))
	}
	return markdownLink(markdown(sourceName(source)), source)
}

func resultCell(test Test) string {
	switch {
	case test.Result == Failed && test.Bug != "":
		return markdownLink("**failed**", bugPage(test.Bug))
	case test.Result == Failed:
		return "**failed**"
	}
	return markdown(cmp.Or(string(test.Result), "not run"))
}

func markdown(text string) string { return markdownText.Replace(quote.Line(text)) }

func markdownLink(label, address string) string {
	return "[" + label + "](" + markdownAddress.Replace(quote.Line(address)) + ")"
}
