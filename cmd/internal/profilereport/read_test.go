package profilereport

import (
	"encoding/json"
	"io"
	"math/rand"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

func stored(t *testing.T, r *Report) (asJSON, asYAML string) {
	t.Helper()
	return render(t, func() ([]byte, error) { return json.MarshalIndent(r, "", "  ") }), render(t, func() ([]byte, error) { return yaml.Marshal(r) })
}

func utf16(t *testing.T, text string) string {
	t.Helper()
	return render(t, func() ([]byte, error) {
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	})
}

func TestReadTakesAReportAsUsersSaveIt(t *testing.T) {
	want := sample()
	want.Subject.Version, want.Subject.Name = "1.10", "no"
	want.Tests[0].Reason = "The server said:\n---\nkind: Status\n<!doctype html> {{ é }}"
	asJSON, asYAML := stored(t, want)
	for form, text := range map[string]string{"JSON": asJSON, "YAML": asYAML} {
		for name, saved := range map[string]string{
			"as written":     text,
			"BOM":            "\ufeff" + text,
			"PowerShell":     utf16(t, strings.ReplaceAll(text, "\n", "\r\n")),
			"pasted":         "$ spokeproof conform --profile multikueue\n" + text + "\n$ ",
			"unknown fields": strings.NewReplacer(`"result":`, `"Result": 1, "result":`, "\nprofile:", "\nlater: {a: 1}\nprofile:").Replace(text),
		} {
			if got, err := Read("a", strings.NewReader(saved)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %+v, %v", form, name, got, err)
			}
		}
	}
}

func TestReadNamesTheCause(t *testing.T) {
	asJSON, asYAML := stored(t, sample())
	edited := func(from, to string) string { return strings.Replace(asYAML, from, to, 1) }
	for _, c := range []struct{ input, want string }{
		{" \n", "it is empty"},
		{edited(Kind, "ConformanceReport"), "without --profile"},
		{edited(Kind, comparisonKind), "its kind is ProfileComparison"},
		{edited(APIVersion, "spokeproof.dev/v2"), "is newer than"},
		{edited(APIVersion, "spokeproof.dev/v2beta1"), "is newer than"},
		{edited(APIVersion, "spokeproof.dev/v1alpha1"), "reads only"},
		{edited(APIVersion, "example.com/v2"), "reads only"},
		{sample().Text(), "a text report"},
		{render(t, sample().JUnit), "a JUnit report"},
		{render(t, sample().HTML), "an HTML page"},
		{utf16(t, sample().Text()), "the text, JUnit and HTML forms"},
		{strings.Split(asYAML, "tests:")[0], "no tests"},
		{asYAML[:strings.LastIndex(asYAML, "  result:")], `"External" has no result`},
		{asJSON[:len(asJSON)/2], "invalid JSON"},
		{edited("profile: multikueue\n", ""), "no profile"},
		{edited("name: External", "name: JobRuns"), `"JobRuns" is named twice`},
		{edited("  name: External\n", ""), "test 5 has no name"},
		{edited("result: passed", "result: flaky"), `unknown result "flaky"`},
		{edited("withFixes: false", "withFixes: maybe"), "subject.withFixes"},
		{asJSON + "\n" + asJSON, "2 objects"},
	} {
		got, err := Read("a.yaml", strings.NewReader(c.input))
		if got != nil || err == nil || !strings.HasPrefix(err.Error(), "a.yaml: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestReadStopsSoonAfterTheLimit(t *testing.T) {
	input := &io.LimitedReader{R: rand.New(rand.NewSource(1)), N: 3 * maxSize}
	if _, err := Read("a", input); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") || input.N == 0 {
		t.Errorf("got %v, with %d bytes left", err, input.N)
	}
}
