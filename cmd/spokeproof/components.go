package main

import (
	"github.com/spf13/cobra"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
)

func newComponentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "components [BUG...]",
		Short: "Build the upstream programs that the bugs need into the cache, and start nothing",
	}
	own := addOwnFleetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options := own.options(cmd)
		if options.Needs, err = needsOf(args); err != nil {
			return err
		}
		return fleet.Prepare(cmd.Context(), options)
	}
	return cmd
}

func needsOf(names []string) (needs catalog.Needs, _ error) {
	bugs, err := findBugs(names)
	for _, bug := range bugs {
		needs = needs.Union(bug.Needs)
	}
	return needs, err
}
