package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// A Decoder finds the Kubernetes objects in a file's bytes. The zero value keeps them all.
type Decoder struct {
	// APIVersions, if set, names the only kinds to keep. Each maps to the apiVersion to assume
	// for an object whose first line was cut off.
	APIVersions map[string]string
	// Skim counts objects of other kinds without parsing them, and so without noticing their faults.
	Skim bool
}

// Content is what one file holds.
type Content struct {
	Objects []Object
	// Skipped counts the objects of kinds that were not wanted.
	Skipped int
	// Lists has the item type of each List, empty ones included. It is zero for a plain List.
	Lists []metav1.TypeMeta
	// Problems has an error for each part that looks like an object and cannot be read.
	Problems []error
}

type collector struct {
	Decoder
	Content
}

func (c *collector) problem(err error) { c.Problems = append(c.Problems, err) }

func (d Decoder) wants(kind string) bool { return d.APIVersions == nil || d.APIVersions[kind] != "" }

// meant returns the wanted kind that differs from the given one only in letter case, or else the given one.
func (d Decoder) meant(kind string) string {
	for wanted := range d.APIVersions {
		if strings.EqualFold(wanted, kind) {
			return wanted
		}
	}
	return kind
}

// Decode returns all that can be read. The result may share memory with data.
func (d Decoder) Decode(data []byte) Content {
	text, err := plainText(data)
	if err != nil {
		return Content{Problems: []error{err}}
	}
	c := &collector{Decoder: d}
	for line := 1; len(text) > 0; {
		end := len(text)
		if i := bytes.Index(text, []byte("\n---")); i >= 0 {
			end = i + 1
		}
		c.addDocument(text[:end], line)
		line += bytes.Count(text[:end], []byte("\n"))
		text = text[end:]
	}
	return c.Content
}

// maxWhole bounds the documents that are parsed in one piece after their blocks failed.
const maxWhole = 16 << 20

func (c *collector) addDocument(text []byte, line int) {
	before := c.Content
	for s := (scanner{rest: text, line: line}); ; {
		b, found := s.next()
		if !found {
			break
		}
		c.addBlock(b)
	}
	found := len(c.Objects)+c.Skipped+len(c.Lists) > len(before.Objects)+before.Skipped+len(before.Lists)
	troubled := len(c.Problems) > len(before.Problems)
	if found && !troubled || len(text) > maxWhole || !looksLikeObject(text) {
		return
	}
	// Flow style, and anchors that items share, are valid YAML that does not split into blocks.
	data, err := toJSON(block{text: text, line: line})
	if err != nil {
		if !troubled {
			c.problem(err)
		}
		return
	}
	whole := &collector{Decoder: c.Decoder}
	whole.addJSON(data, line, within{})
	if len(whole.Problems) == 0 && len(whole.Objects)+whole.Skipped > 0 {
		c.Content = before
		c.merge(whole.Content)
	}
}

func (c *collector) addBlock(b block) {
	switch {
	case !looksLikeObject(b.text):
	case b.broken != nil:
		c.problem(b.broken)
	case b.json:
		c.addJSON(b.text, b.line, within{})
	default:
		c.addYAML(b)
	}
}

func (c *collector) addYAML(b block) {
	kind := field(b.text, 0, "kind")
	if kind == "" || isList(kind) {
		header, entries := splitItems(b)
		var list metav1.TypeMeta
		if len(entries) > 0 && yaml.Unmarshal(header, &list) == nil && (list.Kind == "" || isList(list.Kind)) {
			c.addEntries(entries, c.addList(list, within{}))
			return
		}
	}
	c.parse(b, kind, within{})
}

// addEntries shares a long List among the processors. Parsing is most of the cost of a diagnosis.
func (c *collector) addEntries(entries []block, in within) {
	var parts []*collector
	var group sync.WaitGroup
	for share := range slices.Chunk(entries, max(64, len(entries)/runtime.GOMAXPROCS(0)+1)) {
		part := &collector{Decoder: c.Decoder}
		parts = append(parts, part)
		group.Go(func() {
			for _, entry := range share {
				_, text := splitMargin(entry.text)
				column := len(entry.text) - len(bytes.TrimLeft(text[1:], " "))
				part.parse(entry, field(entry.text, column, "kind"), in)
			}
		})
	}
	group.Wait()
	for _, part := range parts {
		c.merge(part.Content)
	}
}

func (c *collector) merge(more Content) {
	c.Objects, c.Skipped = append(c.Objects, more.Objects...), c.Skipped+more.Skipped
	c.Lists, c.Problems = append(c.Lists, more.Lists...), append(c.Problems, more.Problems...)
}

func (c *collector) parse(b block, kind string, in within) {
	if kind == "" {
		kind = in.Kind
	}
	if c.Skim && kindName.MatchString(kind) && !isList(kind) && !c.wants(c.meant(kind)) {
		c.Skipped++
		return
	}
	data, err := toJSON(b)
	if err != nil {
		c.problem(err)
		return
	}
	// An entry parses as a sequence of one.
	if len(data) > 2 && data[0] == '[' && in.depth > 0 {
		data = data[1 : len(data)-1]
	}
	c.addJSON(data, b.line, in)
}

var (
	kindName   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	objectKey  = regexp.MustCompile(`\b(apiVersion|kind|metadata)["']? *:`)
	lineNumber = regexp.MustCompile(`line (\d+): `)
)

func looksLikeObject(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion:")) || objectKey.Match(text)
}

// toJSON refuses a repeated key, of which YAML parsers silently keep the last.
func toJSON(b block) ([]byte, error) {
	if data, ok := quickJSON(b.text); ok {
		return data, nil
	}
	convert := yaml.YAMLToJSONStrict
	if bytes.Contains(b.text, []byte("<<:")) {
		// The strict parser takes an override of a merged key for a repeat.
		convert = yaml.YAMLToJSON
	}
	data, err := convert(b.text)
	if err == nil {
		return data, nil
	}
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), b.line
	if match := lineNumber.FindStringSubmatchIndex(cause); match != nil {
		relative, _ := strconv.Atoi(cause[match[2]:match[3]])
		line += relative - 1
		cause, _, _ = strings.Cut(cause[match[1]:], "\n")
	}
	if bytes.Contains(b.text, []byte("\n\t")) {
		cause += " (YAML is indented with spaces, not tabs)"
	}
	return nil, at(line, errors.New("invalid YAML: "+cause))
}
