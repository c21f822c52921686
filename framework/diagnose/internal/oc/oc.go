// Package oc writes the commands of remedies. Every word is quoted, and no name can become a flag.
package oc

import (
	"slices"
	"strings"

	"github.com/spokeproof/spokeproof/framework/diagnose/internal/snapshot"
	"github.com/spokeproof/spokeproof/internal/quote"
)

// Command returns an oc command for the cluster, in the namespace unless that is empty.
func Command(c *snapshot.Cluster, namespace string, words ...string) string {
	words = append([]string{"oc"}, words...)
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return quote.Command(append(words, c.Flags...)...)
}

// Object returns the word that names an object.
func Object(kind *snapshot.Kind, name string) string { return kind.Qualified() + "/" + name }

// Kinds returns the word that names several kinds.
func Kinds(kinds ...*snapshot.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = kind.Qualified()
	}
	return strings.Join(names, ",")
}

// Collect returns the command that saves all objects of the kinds as <file>.yaml.
func Collect(c *snapshot.Cluster, file string, kinds ...*snapshot.Kind) string {
	return Command(c, "", "get", Kinds(kinds...), "-A", "-o", "yaml") + " > " + quote.Command(file+".yaml")
}

// CollectLists is Collect for a rule that has to know what is absent. It saves the server's own
// Lists as <file>.json, because those name their kind even when they are empty.
func CollectLists(c *snapshot.Cluster, file string, kinds ...*snapshot.Kind) string {
	var commands []string
	redirect := " > "
	for _, kind := range slices.DeleteFunc(slices.Clone(kinds), func(k *snapshot.Kind) bool { return k.NameOnly }) {
		commands = append(commands, Command(c, "", "get", "--raw", kind.Root(kind.Versions[0])+"/"+kind.Resource)+redirect+quote.Command(file+".json"))
		redirect = " >> "
	}
	return strings.Join(commands, "; ")
}
