package profilereport

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spokeproof/spokeproof/internal/quote"
)

// A printer builds text for a terminal. It quotes every line, because any string may come from a cluster.
type printer struct{ text strings.Builder }

func (p *printer) String() string { return p.text.String() }

func (p *printer) linef(format string, args ...any) {
	p.text.WriteString(strings.TrimRight(quote.Line(fmt.Sprintf(format, args...)), " ") + "\n")
}

// headingf starts a paragraph.
func (p *printer) headingf(format string, args ...any) {
	p.text.WriteString("\n")
	p.linef(format, args...)
}

func (p *printer) columns(indent string, rows [][]string) {
	for _, line := range aligned(rows) {
		p.linef("%s%s", indent, line)
	}
}

func (p *printer) facts(indent string, facts []fact) {
	var rows [][]string
	for _, f := range facts {
		rows = append(rows, []string{f.Label + ":", f.Text})
	}
	p.columns(indent, rows)
}

// aligned returns a line for each row. Cells are measured after quoting, which can lengthen them.
func aligned(rows [][]string) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(quote.Line(cell)))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		last := len(row) - 1
		for i, cell := range row[:last] {
			lines[n] += fmt.Sprintf("%-*s  ", widths[i], quote.Line(cell))
		}
		lines[n] += quote.Line(row[last])
	}
	return lines
}
