package dump

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
)

// A Store holds the objects of one cluster in a dump.
type Store struct {
	// Captured is zero if the dump has no timestamp.
	Captured time.Time

	shelves map[*snapshot.Kind]*shelf
	// others counts the objects of kinds that no rule reads.
	others    int
	inspected bool
}

type key struct{ namespace, name string }

// A shelf holds the objects of one kind, and what the dump shows of how they were collected.
type shelf struct {
	objects  map[key]*snapshot.Object
	versions map[key]uint64
	// listed has the namespaces that were listed. The empty name stands for all.
	listed map[string]bool
	loose  bool
	// damage names a broken file that may have held more.
	damage string
	// postponed reads the files of a namespace that have only been skimmed.
	postponed map[string][]func()
}

func (s *Store) shelf(kind *snapshot.Kind) *shelf {
	if s.shelves == nil {
		s.shelves = map[*snapshot.Kind]*shelf{}
	}
	if s.shelves[kind] == nil {
		s.shelves[kind] = &shelf{
			objects: map[key]*snapshot.Object{}, versions: map[key]uint64{}, listed: map[string]bool{}, postponed: map[string][]func(){},
		}
	}
	return s.shelves[kind]
}

// put keeps the later of two copies of an object.
func (s *shelf) put(object *snapshot.Object, version uint64) {
	if k := (key{object.Namespace, object.Name}); version >= s.versions[k] {
		s.objects[k], s.versions[k] = object, version
	}
}

func (s *Store) count() int {
	n := s.others
	for _, shelf := range s.shelves {
		n += len(shelf.objects)
	}
	return n
}

// Inspected reports whether the dump has the layout of "oc adm inspect".
func (s *Store) Inspected() bool { return s.inspected }

// Answer implements [snapshot.Store].
func (s *Store) Answer(query snapshot.Query) snapshot.Answer {
	shelf, kinds := s.shelf(query.Kind), query.Kind.Plural()
	for namespace, reads := range shelf.postponed {
		if query.Namespace == "" || query.Namespace == namespace {
			delete(shelf.postponed, namespace)
			for _, read := range reads {
				read()
			}
		}
	}
	answer := snapshot.Answer{Objects: shelf.selected(query)}
	switch {
	case query.Name != "" && len(answer.Objects) > 0:
		answer.Sight = snapshot.Complete
	case shelf.damage != "":
		answer.Why = shelf.damage + " is broken and may hold " + kinds
	case shelf.listed[""] || shelf.listed[query.Namespace]:
		answer.Sight = snapshot.Complete
	case shelf.loose:
		answer.Sight = snapshot.Loose
	case len(shelf.objects) > 0:
		answer.Why = "the dump holds only some " + kinds
	default:
		answer.Why = "the dump holds no " + kinds
	}
	if answer.Sight == snapshot.Blind && len(shelf.objects) > 0 {
		answer.Sight = snapshot.Partial
	}
	return answer
}

// selected lets an object that states no namespace be in any, as a manifest's is.
func (s *shelf) selected(query snapshot.Query) []*snapshot.Object {
	if query.Name != "" {
		if object := cmp.Or(s.objects[key{query.Namespace, query.Name}], s.objects[key{"", query.Name}]); object != nil {
			return []*snapshot.Object{object}
		}
		return nil
	}
	objects := slices.DeleteFunc(slices.Collect(maps.Values(s.objects)), func(o *snapshot.Object) bool {
		_, labelled := o.Labels[query.Label]
		return query.Label != "" && !labelled || query.Namespace != "" && o.Namespace != "" && o.Namespace != query.Namespace
	})
	slices.SortFunc(objects, func(a, b *snapshot.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return objects
}
