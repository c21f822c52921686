package dump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/parallel"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/internal/manifest"
)

// Files up to this size are parsed in full even if no rule reads their kind, as that costs little.
const skimFrom = 1 << 10

// A sorter puts each file's objects into the Store of the cluster that the file belongs to.
type sorter struct {
	Input
	apiVersions map[string]string
	roots       map[string]*Store
	// filled has the roots with an object or a typed List.
	filled    map[string]bool
	warnings  []string
	emptyList bool
	// lost names a part of the dump that could have held anything.
	lost string
}

func newSorter(in Input) *sorter {
	s := &sorter{Input: in, apiVersions: map[string]string{}, roots: map[string]*Store{}, filled: map[string]bool{}}
	for _, kind := range in.Kinds {
		s.apiVersions[kind.Name] = kind.APIVersion()
	}
	return s
}

func (s *sorter) root(name string) *Store {
	if s.roots[name] == nil {
		s.roots[name] = &Store{}
	}
	return s.roots[name]
}

func (s *sorter) kindOf(of metav1.TypeMeta) *snapshot.Kind {
	for _, kind := range s.Kinds {
		if kind.Name == of.Kind && kind.Group == of.GroupVersionKind().Group {
			return kind
		}
	}
	return nil
}

func (s *sorter) add(f file) {
	at := locate(f.name)
	store := s.root(at.root)
	switch {
	case path.Base(f.name) == "timestamp":
		if t := captureTime(f.data); t.After(store.Captured) {
			store.Captured = t
		}
		return
	case f.err != nil:
		s.broken(f, store, f.err)
		if !slices.Contains(manifestSuffixes, suffix(unpacked(f.name))) {
			s.lost = cmp.Or(f.name, "the archive")
		}
		return
	}
	if !s.postpone(f, store, at) {
		s.decode(f, store, at)
	}
}

// postpone only counts the ConfigMaps and Secrets of a must-gather. They are most of what would be
// parsed, and are needed only if a queued run names one.
func (s *sorter) postpone(f file, store *Store, at place) bool {
	base := path.Base(f.name)
	i := slices.IndexFunc(s.Kinds, func(kind *snapshot.Kind) bool { return kind.Resource+".yaml" == base })
	if i < 0 || at.namespace == "" || len(f.data) <= skimFrom || base != "configmaps.yaml" && base != "secrets.yaml" {
		return false
	}
	content := manifest.Decoder{APIVersions: map[string]string{}, Skim: true}.Decode(f.data)
	if len(content.Problems) > 0 || content.Skipped == 0 {
		return false
	}
	store.others, store.inspected, s.filled[at.root] = store.others+content.Skipped, true, true
	shelf := store.shelf(s.Kinds[i])
	shelf.postponed[at.namespace] = append(shelf.postponed[at.namespace], func() { s.decode(f, store, at) })
	return true
}

func (s *sorter) decode(f file, store *Store, at place) {
	content := manifest.Decoder{APIVersions: s.apiVersions, Skim: len(f.data) > skimFrom}.Decode(f.data)
	store.others += content.Skipped
	s.filled[at.root] = s.filled[at.root] || len(content.Objects)+content.Skipped > 0
	store.inspected = store.inspected || at.inspected
	for _, of := range content.Lists {
		s.emptyList = s.emptyList || of.Kind == ""
		s.filled[at.root] = s.filled[at.root] || of.Kind != ""
		if kind := s.kindOf(of); kind != nil {
			store.shelf(kind).listed[at.namespace] = true
		}
	}
	copies, errs := parallel.Map(content.Objects, func(found manifest.Object) (c objectCopy, err error) {
		c.object, c.version, err = snapshot.Parse(found.APIVersion, found.JSON)
		return c, err
	})
	for i, found := range content.Objects {
		switch kind := s.kindOf(found.TypeMeta); {
		case kind == nil:
			store.others++
		case errs[i] != nil:
			content.Problems = append(content.Problems, fmt.Errorf("line %d: this %s is not valid: %w", found.Line, found.Kind, errs[i]))
		default:
			copies[i].shelve(store.shelf(kind), kind, at, found.Listed)
		}
	}
	if len(content.Problems)+len(content.Objects)+len(content.Lists)+content.Skipped == 0 && isGarbled(f) {
		content.Problems = append(content.Problems, errors.New("not valid YAML or JSON"))
	}
	if more := len(content.Problems) - 1; more > 0 {
		s.broken(f, store, fmt.Errorf("%w (and %d more)", content.Problems[0], more))
	} else if more == 0 {
		s.broken(f, store, content.Problems[0])
	}
}

// objectCopy is an object as one file has it.
type objectCopy struct {
	object  *snapshot.Object
	version uint64
}

func (c objectCopy) shelve(shelf *shelf, kind *snapshot.Kind, at place, listed bool) {
	if kind.NameOnly {
		c.object.JSON = []byte("{}")
	}
	shelf.put(c.object, c.version)
	if listed {
		shelf.listed[at.namespace] = true
	}
	shelf.loose = shelf.loose || !at.inspected
}

// isGarbled tells a broken manifest from the other YAML and JSON in a must-gather.
func isGarbled(f file) bool {
	if f.name == "" || suffix(f.name) == ".txt" || len(f.data) > 1<<20 {
		return false
	}
	_, err := yaml.YAMLToJSON(f.data)
	return err != nil
}

// broken warns, and withdraws any claim to have seen all objects of a kind that the file may hold.
func (s *sorter) broken(f file, store *Store, err error) {
	s.warnings = append(s.warnings, fmt.Sprintf("%s: %v", strings.TrimSuffix(s.Name+": "+f.name, ": "), err))
	// Dropping zero bytes lets the names show in UTF-16 too.
	text := bytes.ReplaceAll(f.data, []byte{0}, nil)
	for _, kind := range s.Kinds {
		named := strings.Contains(strings.ToLower(f.name), kind.Resource)
		if named || bytes.Contains(text, []byte("kind: "+kind.Name)) || bytes.Contains(text, []byte(`"`+kind.Name)) {
			store.shelf(kind).damage = cmp.Or(f.name, "the file")
		}
	}
}
