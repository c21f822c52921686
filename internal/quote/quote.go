// Package quote keeps text from clusters and files as text, in a terminal and in a shell.
package quote

import (
	"strconv"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
)

// Line spells out each character that could move the cursor, start a line or reorder text.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Lines is Line for text whose line breaks are our own.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Command returns one line that a POSIX shell splits into the given words. A terminal acts on a
// pasted control character even between quotes, so those are spelled out: no valid name has one.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellescape.Quote(Line(word))
	}
	return strings.Join(quoted, " ")
}
