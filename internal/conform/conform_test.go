package conform

import (
	"testing"

	"github.com/spokeproof/spokeproof/framework/catalog"
)

func TestEveryBugHasACheck(t *testing.T) {
	for _, bug := range catalog.All() {
		if checks[bug.ID] == nil {
			t.Errorf("%s has no line in checks", bug.ID)
		}
	}
}
