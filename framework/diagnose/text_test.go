package diagnose_test

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"github.com/spokeproof/spokeproof/framework/diagnose"
)

func TestNamesStayTextInTheTerminalAndInRemedies(t *testing.T) {
	for name, want := range map[string]string{
		"a'; echo b; '":            "a'; echo b; '",
		"$(echo a) `echo b` $HOME": "$(echo a) `echo b` $HOME",
		"--all":                    "--all",
		"a\nb\x1b[2J\u202e":        `a\nb\x1b[2J\u202e`,
	} {
		result := run(t, diagnose.Options{Hubs: from("hub", asJSON(hostedCluster(deleting, named(name), in(name)))), Bugs: onlyLeak})
		if text := result.Text(); strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || !strings.Contains(text, want+"/"+want) {
			t.Errorf("%q is not text in %q", name, text)
		}
		words, err := exec.CommandContext(t.Context(), "sh", "-c", `oc() { printf '%s\n' "$@"; }; `+result.Findings[0].Remedy).Output()
		wantWords := "annotate\nhostedclusters.hypershift.openshift.io/" + want + "\nhypershift.openshift.io/cleanup-cloud-resources=true\n--overwrite\n-n\n" + want + "\n"
		if err != nil || string(words) != wantWords {
			t.Errorf("%s gave %q, %v", result.Findings[0].Remedy, words, err)
		}
	}
}
