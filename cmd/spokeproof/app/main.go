// Package app is the spokeproof command, for programs that add bugs of their own to it.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/spokeproof/spokeproof/cmd/internal/controllercmd"
	"github.com/spokeproof/spokeproof/cmd/internal/runner"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/version"
	_ "github.com/spokeproof/spokeproof/suites" // Every build has the catalogue's bugs.
)

// errFound ends a command that ran, and has printed the failed specs or findings itself.
var errFound = errors.New("failed specs or findings")

// Main runs the command with the built-in bugs and all that the program has registered, and exits.
// It must be all that main does, because the program also starts itself as a fleet's supervisor and to run specs.
func Main() {
	fleet.Supervise()
	runner.Main()
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second Ctrl-C ends this process at once. The fleet's supervisor still cleans up.
	context.AfterFunc(ctx, stop)

	switch err := newRootCommand().ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return 1
	default:
		fmt.Fprintln(os.Stderr, "spokeproof:", err)
		return 2
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "spokeproof",
		Short: "Reproduce and fix multi-cluster Kubernetes bugs on real hub and spoke clusters",
		Long: `Reproduce and fix multi-cluster Kubernetes bugs on real hub and spoke clusters.

Exit status: 0 clean, 1 failed specs or findings, 2 could not run.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newListCommand(),
		newRunCommand(),
		newWhyCommand(),
		newCheckCommand(),
		newDiagnoseCommand(),
		newCollectCommand(),
		newPreflightCommand(),
		newRepairCommand(),
		newConformCommand(),
		newCompareCommand(),
		newExploreCommand(),
		newComponentsCommand(),
		newUpCommand(),
		newDownCommand(),
		controllercmd.New(),
		newManifestsCommand(),
		newVersionCommand(),
	)
	nameAsPlugin(root)
	return root
}
