package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag with a fixed set of values, of which the first is the default.
type choice struct {
	value string
	valid []string
}

func newChoice(valid ...string) *choice { return &choice{value: valid[0], valid: valid} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.valid, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.valid, value) {
		return fmt.Errorf("the valid values are %s", strings.Join(c.valid, ", "))
	}
	c.value = value
	return nil
}

func outputFlag(cmd *cobra.Command, formats ...string) *choice {
	output := newChoice(formats...)
	cmd.Flags().VarP(output, "output", "o", "output format")
	return output
}

func providerFlag(cmd *cobra.Command) *choice {
	provider := newChoice("auto", "local", "kind")
	cmd.Flags().Var(provider, "provider", "how clusters run; auto is kind if it can run here, else local")
	return provider
}

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
