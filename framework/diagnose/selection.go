package diagnose

import (
	"fmt"
	"slices"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/diagnose/causes"
	"github.com/spokeproof/spokeproof/internal/diagnose/rules"
	"github.com/spokeproof/spokeproof/internal/diagnose/snapshot"
)

// A selection is what one diagnosis looks for.
type selection struct {
	rules []rules.Rule
	// dispatch has the ids of bugs in MultiKueue's dispatch, which share one pass.
	dispatch []string
	// stuck is true if stuck workloads are to be explained.
	stuck bool
}

func everything() selection {
	return selection{rules: rules.All(), dispatch: causes.DispatchBugs(), stuck: true}
}

// selectBugs takes no names for all.
func selectBugs(names []string) (selection, error) {
	s := everything()
	if len(names) == 0 {
		return s, nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		if name == report.StuckWorkloads {
			continue
		}
		bug, err := catalog.Find(name)
		if err != nil {
			return s, err
		}
		if !slices.Contains(s.dispatch, bug.ID) && !slices.ContainsFunc(s.rules, func(rule rules.Rule) bool { return rule.Bug.ID == bug.ID }) {
			return s, fmt.Errorf("there is no rule that diagnoses %s", bug.ID)
		}
		wanted[bug.ID] = true
	}
	s.rules = slices.DeleteFunc(s.rules, func(rule rules.Rule) bool { return !wanted[rule.Bug.ID] })
	s.dispatch = slices.DeleteFunc(s.dispatch, func(id string) bool { return !wanted[id] })
	s.stuck = slices.Contains(names, report.StuckWorkloads)
	return s, nil
}

// kinds returns the kinds to keep of a dump.
func (s selection) kinds() []*snapshot.Kind {
	kinds := []*snapshot.Kind{snapshot.Namespaces}
	for _, rule := range s.rules {
		kinds = append(kinds, rule.Kinds...)
	}
	if s.stuck || len(s.dispatch) > 0 {
		kinds = append(kinds, causes.Kinds()...)
	}
	return kinds
}
