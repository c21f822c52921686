package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// A block is a run of lines that belong to one YAML or JSON value, without their common margin.
type block struct {
	text []byte
	line int
	json bool
	// broken is set where the block's end or its JSON cannot be trusted.
	broken error
}

var (
	prompt    = regexp.MustCompile(`^(\S*[$#%>❯]|\[.*\] ?[$#]|PS .*>) +(oc|kubectl|k) `)
	jsonStart = regexp.MustCompile(`^(\{\s*["}]|\[\s*\{)`)
)

// A scanner finds blocks among prose, prompts and tables.
type scanner struct {
	rest []byte
	line int
}

func (s *scanner) peek() []byte {
	line, _, _ := bytes.Cut(s.rest, []byte("\n"))
	return line
}

func (s *scanner) advance() {
	_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
	s.line++
}

func (s *scanner) next() (block, bool) {
	for ; len(s.rest) > 0; s.advance() {
		margin, text := splitMargin(s.peek())
		switch {
		case len(text) == 0:
		case (text[0] == '{' || text[0] == '[') && jsonStart.Match(s.rest[len(margin):]):
			return s.jsonBlock(len(margin)), true
		case keyOf(text) != "" || isEntry(text) && keyOf(bytes.TrimLeft(text[1:], " ")) != "", string(text) == "-":
			return s.yamlBlock(margin), true
		}
	}
	return block{}, false
}

func (s *scanner) jsonBlock(margin int) block {
	found := block{line: s.line, json: true}
	text := s.rest[margin:]
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(new(skipped)); err != nil {
		offset := len(bytes.TrimRight(text, "\n"))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = min(offset, int(syntax.Offset))
		}
		found.broken = at(s.line+bytes.Count(text[:offset], []byte("\n")), fmt.Errorf("invalid JSON: %w", err))
		// What follows a syntax error may be the inside of this value, and is no object of its own.
		found.text, s.rest = text, nil
		return found
	}
	found.text, s.rest = text[:decoder.InputOffset()], text[decoder.InputOffset():]
	s.line += bytes.Count(found.text, []byte("\n"))
	return found
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func (s *scanner) yamlBlock(margin []byte) block {
	found, start := block{line: s.line}, s.rest
	var keys []string
	// A line of prose can look like a field, so it claims the indented text below only up to a prompt or a gap.
	entries, prose, gap := false, true, false
	for ; len(s.rest) > 0; s.advance() {
		line := s.peek()
		if _, text := splitMargin(line); len(text) == 0 || text[0] == '#' && !prompt.Match(line) {
			gap = true
			continue
		}
		text, inside := bytes.CutPrefix(line, margin)
		if inside && (text[0] == ' ' || text[0] == '\t') {
			if _, text = splitMargin(text); prose && (gap && startsObject(text) || prompt.Match(text)) {
				break
			}
			continue
		}
		if inside && isEntry(text) {
			prose = prose && !startsObject(text)
			entries = entries || len(keys) == 0
			continue
		}
		key := keyOf(text)
		// Files joined without "---" show in a second apiVersion or kind.
		if !inside || key == "" || entries || (key == "apiVersion" || key == "kind") && slices.Contains(keys, key) {
			break
		}
		prose, gap = prose && !startsObject(text) && !isBodyKey(key), false
		if key == "apiVersion" || key == "kind" || len(keys) == 0 {
			keys = append(keys, key)
		}
	}
	found.text = dedent(start[:len(start)-len(s.rest)], margin)
	found.broken = s.interruption(margin)
	return found
}

// interruption reports a stray line in the middle of an object, such as one that a ticket wrapped.
// Ending the object there would silently drop the rest of it.
func (s scanner) interruption(margin []byte) error {
	stray := s.line
	_, text := splitMargin(s.peek())
	if len(text) == 0 || isMarker(text) || prompt.Match(text) || startsObject(text) {
		return nil
	}
	s.advance()
	next, text := splitMargin(s.peek())
	if isEntry(text) {
		text = bytes.TrimLeft(text[1:], " ")
	}
	if key := keyOf(text); key == "" || startsObject(text) || len(next) <= len(margin) && !isBodyKey(key) {
		return nil
	}
	return at(stray, errors.New("this line interrupts an object: check its indentation, and look for a missing colon or a wrapped line"))
}

func startsObject(text []byte) bool {
	key := keyOf(bytes.TrimPrefix(text, []byte("- ")))
	return key == "apiVersion" || key == "kind" || key == "items"
}

func isBodyKey(key string) bool {
	return key == "metadata" || key == "spec" || key == "status" || key == "data"
}
