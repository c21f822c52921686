package app

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/framework/fleet"
)

// testProfile treats a kept fleet as a user's own, on which nothing else may be running.
func testProfile(t *testing.T, u user, f *fleet.Fleet, onFleet func(...string) []string) {
	g, before := NewWithT(t), inventory(t, f)
	profile := func(args ...string) []string {
		return onFleet(append([]string{"conform", "--profile=multikueue", "--queue=pipelines", "-o", "json"}, args...)...)
	}
	type test struct{ Name, Result, Reason string }
	tests := func(output string) []test {
		var report struct{ Tests []test }
		check(t, json.Unmarshal([]byte(output), &report))
		return report.Tests
	}

	_, asked := u.run(2, profile("SuccessMirrored")...)
	g.Expect(asked).To(And(ContainSubstring("  Job spokeproof-conform-"), ContainSubstring("give --yes")))

	output, _ := u.run(0, profile("--yes", "SuccessMirrored", "ClusterActiveTracksLink")...)
	g.Expect(tests(output)).To(ConsistOf(
		test{Name: "SuccessMirrored", Result: "passed"},
		And(HaveField("Result", "skipped"), HaveField("Reason", ContainSubstring("--allow-disruptive")))))

	// The first has ended by the time of the interrupt, and the second is waiting with its own queues and links.
	var stdout strings.Builder
	interrupted := u.command(profile("--yes", "--allow-disruptive", "--grace-period=1h", "ClusterActiveTracksLink", "ReturnedSpokeUsed")...)
	interrupted.Stdout = &stdout
	progress, err := interrupted.StderrPipe()
	check(t, err, interrupted.Start())
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if strings.Contains(lines.Text(), "ClusterActiveTracksLink (") {
			check(t, interrupted.Process.Signal(os.Interrupt))
		}
	}
	g.Expect(interrupted.Wait()).To(MatchError("exit status 2"))
	g.Expect(tests(stdout.String())).To(ConsistOf(
		test{Name: "ClusterActiveTracksLink", Result: "passed"}, test{"ReturnedSpokeUsed", "inconclusive", "the run was interrupted"}))
	g.Expect(inventory(t, f)).To(ConsistOf(before))
}
