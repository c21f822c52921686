package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// disagreement returns how the quick path's answer differs from the library's, if it gives one.
func disagreement(text []byte) error {
	ours, ok := quickJSON(text)
	if !ok {
		return nil
	}
	theirs, err := yaml.YAMLToJSONStrict(text)
	var got, want any
	if err = errors.Join(err, json.Unmarshal(ours, &got), json.Unmarshal(theirs, &want)); err != nil || !reflect.DeepEqual(got, want) {
		return errors.Join(fmt.Errorf("%q gives %s, and the library %s", text, ours, theirs), err)
	}
	return nil
}

const asKubectlWrites = `- apiVersion: v1
  metadata:
    annotations:
      example.com/applied: |
        {"a": "b\\c"}
      spec: '{"a":1}'
    creationTimestamp: "2026-01-02T03:04:05Z"
    finalizers:
    - example.com/one
    - 1Gi
    generation: 2
    labels: {}
  status:
    conditions:
    - message: a message that is so long that it goes
        on in the next line
      status: "True"
    empty:
    ready: true
`

func TestTheQuickPathTakesWhatKubectlWrites(t *testing.T) {
	if _, ok := quickJSON([]byte(asKubectlWrites)); !ok {
		t.Error("it was left to the library")
	}
	if err := disagreement([]byte(asKubectlWrites)); err != nil {
		t.Error(err)
	}
}

func TestTheQuickPathNeverDisagreesWithTheLibrary(t *testing.T) {
	starts := []string{"a: ", "b: ", "c: ", "d#e: ", "- ", "- a: ", "- b: ", "- - ", "no: ", "1: ", "<<: ", "? ", ""}
	values := []string{
		"", "", "", "", "x", "x y", "x: y", "x:", "x #y", "#y", "Yes", "null", "~", "012", "1e3", "-0", "7", "'", "''", "'it''s'", "'x", "y'",
		`"`, `"x"`, `"\x41"`, `x"\`, "|", "|-", ">+", "&p", "&p x", "*p", "!!str", "!!str 1", "[", "]", "[x]", "{}", "2026-01-02", "---", "...",
	}
	line := rapid.Custom(func(t *rapid.T) string {
		text := strings.Repeat(" ", rapid.SampledFrom([]int{0, 0, 0, 1, 2, 2, 4}).Draw(t, "indent")) +
			rapid.SampledFrom(starts).Draw(t, "start") + rapid.SampledFrom(values).Draw(t, "value")
		return strings.TrimRight(text, " ") + "\n"
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, lines := range rapid.SliceOfN(rapid.SliceOfN(line, 1, 5), 100, 100).Draw(t, "documents") {
			if err := disagreement([]byte(strings.Join(lines, ""))); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzQuickPath(f *testing.F) {
	f.Add([]byte(asKubectlWrites))
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := disagreement(text); err != nil {
			t.Fatal(err)
		}
	})
}
