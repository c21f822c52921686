package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/onsi/gomega"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/results"
)

const description = "spokeproof"

// Test runs the specs under go test or ginkgo, on a fleet that it starts.
func Test(t *testing.T) {
	t.Helper()
	settings := current.Settings
	config, _ := GinkgoConfiguration()
	selection, err := settings.Select(config)
	if err != nil {
		t.Fatal(err)
	}
	config.LabelFilter = selection.LabelFilter
	settings.Artifacts = fromModuleRoot(settings.Artifacts)
	settings.Fleet.Needs, settings.Fleet.Progress = selection.Needs, progress(config)
	if underGinkgo() {
		settings.Fleet.NoBuild = false
	} else {
		settings.Fleet.Provider = cmp.Or(settings.Fleet.Provider, "local")
	}
	if reason := settings.SkipReason(t.Context()); reason != "" {
		fmt.Fprintln(os.Stderr, reason)
		t.Skip(reason)
	}
	runSpecs(t, config, os.Stdout, func(ctx context.Context) Settings {
		run, err := settings.Open(ctx)
		gomega.Expect(err).To(gomega.Succeed())
		DeferCleanup(run.Close)
		return run.Settings
	})
}

// Join runs this process's specs of a run that spokeproof run has opened, and reports whether they passed.
func Join(settings Settings) bool {
	current.Settings = settings
	config, _ := GinkgoConfiguration()
	return runSpecs(ignoreFailure{}, config, io.Discard, func(context.Context) Settings { return settings })
}

type ignoreFailure struct{}

func (ignoreFailure) Fail() {}

// runSpecs calls open in the first Ginkgo process, and attaches every process to the run whose settings it returns.
func runSpecs(t GinkgoTestingT, config types.SuiteConfig, table io.Writer, open func(context.Context) Settings) bool {
	gomega.RegisterFailHandler(Fail)
	configureWaiting()
	log.SetLogger(GinkgoLogr)
	// client-go reports each link that a spec cuts on purpose.
	klog.SetLogger(GinkgoLogr)

	SynchronizedBeforeSuite(func(ctx SpecContext) []byte {
		data, err := json.Marshal(open(ctx))
		gomega.Expect(err).To(gomega.Succeed())
		return data
	}, func(data []byte) {
		gomega.Expect(json.Unmarshal(data, &current.Settings)).To(gomega.Succeed())
		f, err := fleet.Attach(current.UseFleet)
		gomega.Expect(err).To(gomega.Succeed())
		current.Fleet = f
		if GinkgoParallelProcess() == 1 {
			recordSetup(f)
		}
	})
	BeforeEach(func() {
		if slices.Contains(CurrentSpecReport().Labels(), results.LabelNeedsPods) && !current.Fleet.RunsPods() {
			Skip("it needs real pods, and the " + current.Fleet.Provider() + " provider only schedules them")
		}
	})
	saveTimelines()
	AfterEach(runChecks)
	AfterSuite(removeLast)
	ReportAfterSuite("results", func(report Report) { writeResults(report, table) })
	return RunSpecs(t, description, config, AroundNode(guarded))
}

// underGinkgo reports whether any Ginkgo flag was given. The ginkgo command always gives some.
func underGinkgo() (given bool) {
	flag.Visit(func(f *flag.Flag) { given = given || strings.HasPrefix(f.Name, "ginkgo.") })
	return given
}

// progress avoids the output of a parallel process, which Ginkgo would hold back for the whole of a build.
func progress(config types.SuiteConfig) io.Writer {
	if config.ParallelTotal > 1 {
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			return terminal
		}
	}
	return os.Stderr
}
