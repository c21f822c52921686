package app

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheExitStatusOfCompare(t *testing.T) {
	profileReport := func(profile, second string) string {
		return fmt.Sprintf("apiVersion: spokeproof.dev/v1\nkind: ProfileReport\nprofile: %s\ntests:\n- {name: First, result: passed}\n- {name: Second, result: %s}\n", profile, second)
	}
	dir := t.TempDir()
	files := map[string]string{
		"other":     profileReport("other", "passed"),
		"unrelated": strings.ReplaceAll(profileReport("multikueue", "skipped"), "passed", "skipped"),
		"plain":     "apiVersion: spokeproof.dev/v1\nkind: ConformanceReport\n",
	}
	for _, result := range []string{"passed", "failed", "skipped", "inconclusive"} {
		files[result] = profileReport("multikueue", result)
	}
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"failed passed", 0, "MENDED", ""},
		{"passed skipped", 0, "passed -> skipped", ""},
		{"passed passed -o yaml", 0, "verdict: no-regression", ""},
		{"passed failed", 1, "BROKEN", ""},
		{"passed - -o json", 1, `"kind": "ProfileComparison"`, ""},
		{"passed inconclusive", 2, "UNCONFIRMED", "Second (inconclusive)"},
		{"passed unrelated", 2, "NOT COMPARED", "no test could be compared"},
		{"passed other", 2, "", "the profiles differ"},
		{"plain passed", 2, "", "plain: this is a ConformanceReport"},
		{"passed absent", 2, "", "open absent"},
		{"passed", 2, "", "give two reports"},
		{"- -", 2, "", "only one"},
	} {
		var stdout, stderr bytes.Buffer
		cmd := spokeproof(t, strings.Fields("compare "+c.args)...)
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader(files["failed"]), &stdout, &stderr
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != c.status || !strings.Contains(stdout.String(), c.stdout) || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("compare %s: got %v, want the status %d\n%s%s", c.args, err, c.status, &stdout, &stderr)
		}
	}
}
