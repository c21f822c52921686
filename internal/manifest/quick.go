package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const (
	// Beyond these, the YAML library is quicker or safer.
	maxQuickDepth = 64
	maxQuickKeys  = 64
	maxQuickKey   = 256
)

// quickJSON converts YAML in the plain block style that kubectl writes, at several times the library's speed.
// It reads only the structure and the simplest scalars itself, and has the library convert each other value.
// It reports false for all else, errors included, and the library then gets the whole text.
func quickJSON(text []byte) ([]byte, bool) {
	q := quick{out: make([]byte, 0, len(text))}
	for whole := range bytes.Lines(text) {
		line, ended := bytes.CutSuffix(whole, []byte("\n"))
		content := bytes.TrimLeft(line, " ")
		if !ended || len(content) == 0 || line[len(line)-1] == ' ' || slices.ContainsFunc(content, func(b byte) bool { return b < ' ' || b > '~' }) {
			return nil, false
		}
		q.lines = append(q.lines, quickLine{len(line) - len(content), content})
	}
	if len(q.lines) == 0 || !q.collection(0) || len(q.lines) > 0 {
		return nil, false
	}
	return bytes.Clone(q.out), true
}

type quick struct {
	// lines are those not yet read.
	lines []quickLine
	out   []byte
}

type quickLine struct {
	indent  int
	content []byte
}

func (l quickLine) isItem() bool { return bytes.HasPrefix(l.content, []byte("- ")) }

// collection reads the mapping or sequence that starts on the next line.
func (q *quick) collection(depth int) bool {
	indent, sequence, brackets := q.lines[0].indent, q.lines[0].isItem(), "{}"
	if sequence {
		brackets = "[]"
	}
	q.out = append(q.out, brackets[0])
	var keys [][]byte
	for len(q.lines) > 0 && q.lines[0].indent == indent && q.lines[0].isItem() == sequence {
		if sequence && !q.item(depth) || !sequence && !q.entry(depth, &keys) {
			return false
		}
		q.out = append(q.out, ',')
	}
	q.out[len(q.out)-1] = brackets[1]
	return !q.deeper(0, indent)
}

func (q *quick) deeper(line, indent int) bool {
	return line < len(q.lines) && q.lines[line].indent > indent
}

func (q *quick) item(depth int) bool {
	line := &q.lines[0]
	value := line.content[len("- "):]
	if _, _, ok := splitEntry(value); ok {
		line.indent, line.content = line.indent+len("- "), value
		return depth < maxQuickDepth && q.collection(depth+1)
	}
	return q.value(len(q.out), value)
}

func (q *quick) entry(depth int, keys *[][]byte) bool {
	line, start := q.lines[0], len(q.out)
	key, value, ok := splitEntry(line.content)
	if !ok || len(*keys) == maxQuickKeys || slices.ContainsFunc(*keys, func(seen []byte) bool { return bytes.Equal(seen, key) }) {
		return false
	}
	*keys, q.out = append(*keys, key), append(appendString(q.out, key), ':')
	if len(value) > 0 {
		return q.value(start, value)
	}
	q.lines = q.lines[1:]
	if q.deeper(0, line.indent) || len(q.lines) > 0 && q.lines[0].indent == line.indent && q.lines[0].isItem() {
		return depth < maxQuickDepth && q.collection(depth+1)
	}
	q.out = append(q.out, "null"...)
	return true
}

// value reads the rest of the entry or item on the next line, whose JSON begins at start.
func (q *quick) value(start int, value []byte) bool {
	end := 1
	for q.deeper(end, q.lines[0].indent) {
		end++
	}
	own := q.lines[:end]
	q.lines = q.lines[end:]
	if end == 1 && q.scalar(value) {
		return true
	}
	var text []byte
	for _, line := range own {
		text = fmt.Appendf(text, "%*s%s\n", line.indent, "", line.content)
	}
	data, err := yaml.YAMLToJSONStrict(text)
	// After an anchor, a tag or a comment, the value may be a sequence at this same indentation.
	if err != nil || strings.IndexByte("&!#", value[0]) >= 0 {
		return false
	}
	q.out = append(q.out[:start], data[1:len(data)-1]...)
	return true
}

var sameInJSON = regexp.MustCompile(`^(true|false|null|\{\}|\[\]|0|-?[1-9][0-9]{0,14}|"[^"\\]*")$`)

func (q *quick) scalar(value []byte) bool {
	last := len(value) - 1
	switch {
	case isWord(value) && value[last] != ':' && !bytes.Contains(value, []byte(": ")) && !bytes.Contains(value, []byte(" #")):
		q.out = appendString(q.out, value)
	case value[0] == '\'' && bytes.IndexByte(value[1:], '\'') == last-1 && last > 0:
		q.out = appendString(q.out, value[1:last])
	case sameInJSON.Match(value):
		q.out = append(q.out, value...)
	default:
		return false
	}
	return true
}

// splitEntry splits "key: value" or "key:", if the key is plainly a string.
func splitEntry(content []byte) (key, value []byte, ok bool) {
	key, value, ok = bytes.Cut(content, []byte(":"))
	if !ok || len(key) > maxQuickKey || !isWord(key) || bytes.IndexByte(key, ' ') >= 0 || len(value) > 0 && value[0] != ' ' {
		return nil, nil, false
	}
	return key, bytes.TrimLeft(value, " "), true
}

// isWord reports whether a plain scalar starts with a letter, and is none of YAML 1.1's booleans and nulls.
func isWord(text []byte) bool {
	if len(text) == 0 || text[0]|0x20 < 'a' || text[0]|0x20 > 'z' {
		return false
	}
	return len(text) > len("false") || !slices.ContainsFunc(keywords, func(keyword []byte) bool { return bytes.EqualFold(text, keyword) })
}

var keywords = bytes.Fields([]byte("y n yes no on off true false null"))

// appendString quotes printable ASCII.
func appendString(out, text []byte) []byte {
	out = append(out, '"')
	for _, b := range text {
		if b == '"' || b == '\\' {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return append(out, '"')
}
