package manifest

import "bytes"

// splitMargin cuts off a line's indentation, which includes the marks of quoted mail.
func splitMargin(line []byte) (margin, text []byte) {
	i := 0
	for i < len(line) && (line[i] == ' ' || line[i] == '\t' || line[i] == '>') {
		i++
	}
	return line[:i], line[i:]
}

// keyOf returns the field name that the text starts with, if any. Fields of Kubernetes objects
// start in lower case, which tells them from a ticket's headings.
func keyOf(text []byte) string {
	name, rest, found := bytes.Cut(text, []byte(":"))
	if !found || len(rest) > 0 && rest[0] != ' ' && rest[0] != '\t' {
		return ""
	}
	name = bytes.Trim(bytes.TrimRight(name, " "), `"'`)
	for i, c := range name {
		lower := 'a' <= c && c <= 'z'
		inner := 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.' || c == '/'
		if !lower && (i == 0 || !inner) {
			return ""
		}
	}
	return string(name)
}

func isEntry(text []byte) bool { return string(text) == "-" || bytes.HasPrefix(text, []byte("- ")) }

// isMarker recognises the lines that YAML, Markdown and Jira put around a document.
func isMarker(text []byte) bool {
	for _, marker := range []string{"---", "...", "```", "~~~", "{code", "{noformat", "EOF"} {
		if bytes.HasPrefix(text, []byte(marker)) {
			return true
		}
	}
	return false
}

// dedent removes the margin. A line without it is blank or a comment, and becomes empty.
func dedent(text, margin []byte) []byte {
	if len(margin) == 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if rest, found := bytes.CutPrefix(line, margin); found {
			out = append(out, rest...)
		} else {
			out = append(out, '\n')
		}
	}
	return out
}

// field returns the plain value of a field at the given column, without parsing the rest.
// The dash of a sequence's entry counts as indentation.
func field(text []byte, column int, name string) string {
	for line := range bytes.Lines(text) {
		if len(line) <= column || line[column] != name[0] || len(bytes.Trim(line[:column], " -")) > 0 {
			continue
		}
		if value, found := bytes.CutPrefix(line[column:], []byte(name+": ")); found {
			value, _, _ = bytes.Cut(value, []byte(" #"))
			return string(bytes.Trim(value, " \t\n\"'"))
		}
	}
	return ""
}

// splitItems cuts a List, or a bare sequence, into its entries and the remaining fields.
// Parsing a List whole takes about fifty times its size in memory.
func splitItems(b block) (header []byte, entries []block) {
	inItems, column := isEntry(bytes.TrimRight(b.text[:min(2, len(b.text))], "\n")), -1
	offset, start, number := 0, 0, b.line
	for line := range bytes.Lines(b.text) {
		text := bytes.TrimLeft(line, " ")
		indent := len(line) - len(text)
		text = bytes.TrimRight(text, " \t\n")
		switch {
		case inItems && isEntry(text) && (column < 0 || indent == column):
			column, start = indent, offset
			entries = append(entries, block{line: number})
		case indent == 0 && len(text) > 0 && text[0] != '#' && line[0] != '\t':
			inItems = string(text) == "items:"
		}
		offset += len(line)
		number++
		if inItems && len(entries) > 0 {
			entries[len(entries)-1].text = b.text[start:offset]
		} else {
			header = append(header, line...)
		}
	}
	return header, entries
}
