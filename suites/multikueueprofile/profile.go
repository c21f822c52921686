// Package multikueueprofile is the conformance profile "multikueue": what MultiKueue promises, as one behaviour in each file.
// No behaviour looks at Kueue's version.
package multikueueprofile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/lane"
)

// Name selects this profile.
const Name = "multikueue"

// Level says how much a behaviour matters, and what it does to a fleet.
type Level string

// The levels.
const (
	// Core is what upstream promises, and every user relies on.
	Core Level = "core"
	// Extended is what only some users meet.
	Extended Level = "extended"
	// Disruptive is what takes a fault.
	Disruptive Level = "disruptive"
)

// Topic is the part of MultiKueue that a behaviour is about.
type Topic string

// The topics.
const (
	Dispatch      Topic = "dispatch"
	Status        Topic = "status"
	Deletion      Topic = "deletion"
	Eviction      Topic = "eviction"
	LostSpokes    Topic = "lost-spokes"
	Configuration Topic = "configuration"
)

var topics = []Topic{Dispatch, Status, Deletion, Eviction, LostSpokes, Configuration}

// Behaviour is one promise, and the test of it.
type Behaviour struct {
	Name    string
	Topic   Topic
	Level   Level
	Promise string
	// Source is where upstream makes the promise. It is empty if the expectation is only ours.
	Source string
	// UpstreamReport is an open issue about its being broken.
	UpstreamReport string
	// Bug is the catalogue's bug that this reproduces, and Control a nearby case that does not.
	Bug     string
	Control *Control
	// Alone is true if it may stall the hub's Kueue, or is timed too finely to share it.
	Alone bool
	lane.Test
}

// Control is a test that passes on a Kueue with the bug.
type Control struct {
	Name string
	lane.Test
}

// Scenario returns the behaviour's, with its control.
func (b Behaviour) Scenario() scenario.Scenario {
	s := b.Test.Scenario(b.Name)
	if b.Control != nil {
		s.Controls = []scenario.Scenario{b.Control.Scenario(b.Control.Name)}
	}
	return s
}

const (
	concepts   = "https://kueue.sigs.k8s.io/docs/concepts/multikueue/"
	repository = "https://github.com/kubernetes-sigs/kueue/"
	keps       = repository + "tree/v0.17.8/keps/"
)

func kep(section string) string { return keps + "693-multikueue#" + section }
func pull(number int) string    { return fmt.Sprint(repository, "pull/", number) }
func issue(number int) string   { return fmt.Sprint(repository, "issues/", number) }

var behaviours []Behaviour

func register(b Behaviour) { behaviours = append(behaviours, b) }

// All returns every behaviour, by topic and name.
func All() []Behaviour {
	return slices.SortedFunc(slices.Values(behaviours), func(a, b Behaviour) int {
		return cmp.Or(cmp.Compare(slices.Index(topics, a.Topic), slices.Index(topics, b.Topic)), cmp.Compare(a.Name, b.Name))
	})
}

// Select returns the behaviours that have any of the words as their name, level, topic or bug, in any letter case.
// With no word, it returns all.
func Select(words ...string) ([]Behaviour, error) {
	named := func(b Behaviour, word string) bool {
		return word != "" && slices.ContainsFunc([]string{b.Name, string(b.Level), string(b.Topic), b.Bug}, func(name string) bool { return strings.EqualFold(name, word) })
	}
	for _, word := range words {
		if !slices.ContainsFunc(behaviours, func(b Behaviour) bool { return named(b, word) }) {
			var valid strings.Builder
			for _, b := range All() {
				fmt.Fprintf(&valid, "\n  %s (%s, %s)", b.Name, b.Level, b.Topic)
			}
			return nil, fmt.Errorf("no behaviour, level or topic is called %q; the behaviours are:%s", word, &valid)
		}
	}
	return slices.DeleteFunc(All(), func(b Behaviour) bool {
		return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return named(b, word) })
	}), nil
}
