package profilereport

import "testing"

func TestTable(t *testing.T) {
	old, fixed := sample(), sample()
	old.Tests = old.Tests[:3]
	fixed.Tests, fixed.Subject.WithFixes = fixed.Tests[:4], true
	fixed.Tests[0].Result, fixed.Tests[2].Result = Failed, Passed
	want := `| Behaviour | Level | Promise | Source | v0.15.0 | v0.15.0 with fixes |
|---|---|---|---|---|---|
| JobRuns | core | A Job runs on one spoke. | [KEP-693](` + kep + `) | passed | passed |
| Incremental | extended | Spokes take turns. | [concepts](` + concepts + `) | not run | skipped |
| CopyDeleted | core | The copy goes. | ours | [**failed**](bugs/cancel-not-propagated.md) | passed |
| SpokeLost | disruptive | The Job moves. | [#10398](` + pull + `) | inconclusive | **failed** |
`
	if got := Table(old, fixed); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSourceName(t *testing.T) {
	for path, want := range map[string]string{
		"/kueue/blob/main/keps/693-multikueue/README.md": "KEP-693",
		"/enhancements/keps/sig-apps/4368-managed-by":    "KEP-4368",
		"/kueue/issues/12#issuecomment-34":               "#12",
		"/kueue/releases/tag/v0.15.0":                    "v0.15.0",
		"/docs/tasks/manage/setup_multikueue/":           "tasks",
		"/kueue/blob/main/apis/types.go#L10":             "types.go",
		"/":                                              "example.com",
	} {
		if got := sourceName("https://example.com" + path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
