package suites_test

import (
	"testing"

	_ "github.com/onsi/ginkgo/v2" // The ginkgo command knows a suite by this import.

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/spec"
	_ "github.com/spokeproof/spokeproof/suites"
)

func TestMain(m *testing.M) {
	fleet.Supervise()
	m.Run()
}

func TestSuite(t *testing.T) { spec.Run(t) }
