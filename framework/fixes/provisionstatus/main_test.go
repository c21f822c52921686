package provisionstatus_test

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/internal/fleettest"
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	fleettest.Main(m, catalog.StaleProvisionStatus().Needs)
}

func newGomega(t testing.TB) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	return g
}
