package runner

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/onsi/ginkgo/v2/ginkgo/command"
	ginkgorun "github.com/onsi/ginkgo/v2/ginkgo/run"

	"github.com/spokeproof/spokeproof/internal/suite"
)

// Ginkgo runs once in a process and spreads specs over processes, so a run is this executable
// again under two other names: as the ginkgo command, and as the compiled suite that it starts.
const (
	ginkgoName = "spokeproof-ginkgo"
	suiteName  = "spokeproof.test"
)

// Main returns at once, unless Run started this process. Then it never returns.
func Main() {
	switch filepath.Base(os.Args[0]) {
	case ginkgoName:
		go func() {
			// Standard input closes when Run's process ends, however it ends.
			_, _ = io.Copy(io.Discard, os.Stdin)
			_ = syscall.Kill(0, syscall.SIGKILL)
		}()
		command.Program{Name: "ginkgo", DefaultCommand: ginkgorun.BuildRunCommand()}.RunAndExit(os.Args)
	case suiteName:
		testing.Init() // The ginkgo command passes flags of go test.
		flag.Parse()
		if !suite.Work() {
			os.Exit(1)
		}
		os.Exit(0)
	}
}
