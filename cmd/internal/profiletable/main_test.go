package main

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/spokeproof/spokeproof/cmd/internal/profilereport"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

func TestOnlyThePartBetweenTheMarkersChanges(t *testing.T) {
	for doc, want := range map[string]string{
		"a\nBEGIN\nold\nEND\nb\n":  "a\nBEGIN\n\nnew\n\nEND\nb\n",
		"BEGIN\r\nEND":             "BEGIN\r\n\r\nnew\r\n\r\nEND",
		"See END.\nBEGIN\nEND\n":   "See END.\nBEGIN\n\nnew\n\nEND\n",
		"BEGIN\nold\n":             "",
		"END\nBEGIN\n":             "",
		"BEGIN\nEND\nBEGIN\nEND\n": "",
	} {
		markers := strings.NewReplacer("BEGIN", begin, "END", end)
		if got, err := withTable(markers.Replace(doc), "new\n"); got != markers.Replace(want) || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", doc, got, err)
		}
	}
}

func TestRunWritesTheTableUnlessAReportIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	const report = "apiVersion: spokeproof.dev/v1\nkind: ProfileReport\ntests: [{name: JobRuns, result: passed}]\nprofile: "
	for name, text := range map[string]string{"doc.md": begin + "\n" + end + "\n", "a.yaml": report + "a", "b.yaml": report + "b"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{"doc.md", "doc.md a.yaml b.yaml", "doc.md a.yaml absent.yaml", "doc.md a.yaml"} {
		err := run(strings.Fields(args))
		doc, _ := os.ReadFile("doc.md")
		if want := args == "doc.md a.yaml"; (err == nil) != want || strings.Contains(string(doc), "| JobRuns |") != want {
			t.Errorf("%s: got %v, and:\n%s", args, err, doc)
		}
	}
}

func TestThePageHasTheTableOfItsReportsAndTracesEachFailure(t *testing.T) {
	g := NewWithT(t)
	t.Chdir("../../../docs")
	var reports []*profilereport.Report
	for _, name := range []string{"older", "pinned", "pinned-with-fixes"} {
		report, err := profilereport.ReadFile("profile/" + name + ".json")
		g.Expect(err).To(Succeed())
		reports = append(reports, report)
	}
	page, err := os.ReadFile("profile.md")
	g.Expect(err).To(Succeed())
	g.Expect(withTable(string(page), profilereport.Table(reports...))).To(Equal(string(page)))

	pinned := reports[1]
	_, traces, _ := strings.Cut(string(page), "## Why they fail on "+pinned.Subject.Versions["kueue"])
	g.Expect(pinned.Tests).To(HaveLen(len(multikueueprofile.All())))
	for i, b := range multikueueprofile.All() {
		g.Expect(pinned.Tests[i]).To(And(HaveField("Name", b.Name), HaveField("Promise", b.Promise), HaveField("Source", b.Source)))
		g.Expect(strings.Contains(traces, "`"+b.Name+"`")).To(Equal(pinned.Tests[i].Result == profilereport.Failed), b.Name)
	}
}
