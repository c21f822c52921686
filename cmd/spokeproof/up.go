package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/suite"
)

func newUpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a fleet, leave it running and print the path of its kubeconfig",
		Args:  cobra.NoArgs,
	}
	provider, output := providerFlag(cmd), outputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		needs, err := needsOf(nil)
		if err != nil {
			return err
		}
		f, err := fleet.Up(cmd.Context(), fleet.Options{Provider: provider.value, Needs: needs, Keep: true, Progress: cmd.ErrOrStderr()})
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "to run specs on it, set %s=%s\n", suite.FleetVariable, f.Dir())
		if output.value == "text" {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), f.Kubeconfig())
			return err
		}
		access := struct {
			Kubeconfig string   `json:"kubeconfig"`
			Contexts   []string `json:"contexts"`
		}{Kubeconfig: f.Kubeconfig()}
		for _, cluster := range f.Clusters() {
			access.Contexts = append(access.Contexts, cluster.Name)
		}
		return printJSON(cmd.OutOrStdout(), access)
	}
	return cmd
}
