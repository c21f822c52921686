package rules_test

import (
	"slices"
	"testing"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/internal/rules"
)

func TestEveryBugHasItsRule(t *testing.T) {
	var want, got []string
	for _, bug := range catalog.All() {
		want = append(want, bug.ID)
	}
	for _, rule := range rules.All() {
		got = append(got, rule.Bug.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the rules are for %v, and the catalogue has %v", got, want)
	}
}
