package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/internal/labels"
)

// registered holds the bugs that have specs in this program, which may include a team's private ones.
var registered []catalog.Bug

// Register notes that a bug has specs.
func Register(bug catalog.Bug) {
	if !slices.ContainsFunc(registered, func(b catalog.Bug) bool { return b.ID == bug.ID }) {
		registered = append(registered, bug)
	}
}

// Bugs returns the bugs that have specs, the catalogue's first and in its order.
func Bugs() []catalog.Bug {
	all := catalog.All()
	place := func(bug catalog.Bug) uint {
		return uint(slices.IndexFunc(all, func(b catalog.Bug) bool { return b.ID == bug.ID }))
	}
	return slices.SortedStableFunc(slices.Values(registered), func(a, b catalog.Bug) int { return cmp.Compare(place(a), place(b)) })
}

// Selection is what a run will execute.
type Selection struct {
	Specs int
	Needs catalog.Needs
}

// Select previews the specs that config selects. If there is none, its error lists the valid labels.
func Select(config types.SuiteConfig) (Selection, error) {
	if _, err := types.ParseLabelFilter(config.LabelFilter); err != nil {
		return Selection{}, fmt.Errorf("the label filter %q does not parse: %s", config.LabelFilter, filterProblem(err))
	}
	var selection Selection
	valid := map[string]bool{}
	for _, spec := range ginkgo.PreviewSpecs(description, config).SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		for _, label := range spec.Labels() {
			valid[label] = true
		}
		if spec.State != types.SpecStatePassed {
			continue
		}
		selection.Specs++
		for _, bug := range registered {
			if slices.Contains(spec.Labels(), bug.Label()) {
				selection.Needs = selection.Needs.Union(bug.Needs)
			}
		}
	}
	if selection.Specs == 0 {
		return selection, fmt.Errorf("no spec matches %s; the valid labels are:\n  %s",
			describeFilter(config), strings.Join(slices.Sorted(maps.Keys(valid)), "\n  "))
	}
	return selection, nil
}

func describeFilter(config types.SuiteConfig) string {
	if config.LabelFilter == "" {
		return "the focus and skip flags"
	}
	return fmt.Sprintf("the label filter %q", config.LabelFilter)
}

// filterProblem drops the banner and colours of Ginkgo's error.
func filterProblem(err error) string {
	var problem types.GinkgoError
	if errors.As(err, &problem) {
		lines := strings.Split(strings.TrimSpace(problem.Message), "\n")
		return lines[len(lines)-1]
	}
	return err.Error()
}

// Filter narrows a label filter to the user's files, if there are any, and leaves out the faults unless it names them.
func Filter(filter string) string {
	if len(Files()) > 0 {
		return Both(labels.Files, filter)
	}
	if strings.Contains(strings.ToLower(filter), labels.Faults) {
		return filter
	}
	return Both(filter, "!"+labels.Faults)
}

// Both joins two label filters, of which either may be empty.
func Both(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "(" + a + ") && (" + b + ")"
}
