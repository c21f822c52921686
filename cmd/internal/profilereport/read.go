package profilereport

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"

	"github.com/spokeproof/spokeproof/internal/manifest"
)

// maxSize is many times the size of a report in which every test has a timeline.
const maxSize = 16 << 20

const howToSave = `save the output of "spokeproof conform --profile NAME" with -o json or -o yaml`

// ReadFile is Read for a file.
func ReadFile(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read reads one report from JSON or YAML of at most 16 MiB, which errors call by the given name.
// It ignores fields that it does not know, so that a later release can add some.
func Read(name string, r io.Reader) (*Report, error) {
	data, err := manifest.ReadAll(r, 0, maxSize)
	if errors.Is(err, manifest.ErrTooLarge) {
		return nil, fmt.Errorf("%s: it is larger than the limit of %d MiB for a report", name, maxSize>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	objects, err := manifest.Read(name, bytes.NewReader(data))
	switch form := renderedAs(data); {
	case err != nil && form != "":
		return nil, fmt.Errorf("%s: this is %s, which cannot be read back: %s", name, form, howToSave)
	case errors.Is(err, manifest.ErrNoObjects) && len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s: it is empty: %s", name, howToSave)
	case errors.Is(err, manifest.ErrNoObjects):
		return nil, fmt.Errorf("%s: it holds no %s, and the text, JUnit and HTML forms cannot be read back: %s", name, Kind, howToSave)
	case err != nil:
		return nil, err
	}
	report, err := decode(objects)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return report, nil
}

// renderedAs names the form of a report that was written for people or for CI. It serves only to word an error.
func renderedAs(data []byte) string {
	switch first, _, _ := bytes.Cut(data, []byte("\n")); {
	case bytes.Contains(first, []byte(textTitle)):
		return "a text report"
	case bytes.Contains(first, []byte("<?xml")) && bytes.Contains(data, []byte("<testsuite")):
		return "a JUnit report"
	case bytes.Contains(first, []byte("<!doctype html")):
		return "an HTML page"
	}
	return ""
}

func decode(objects []*unstructured.Unstructured) (*Report, error) {
	if len(objects) > 1 {
		return nil, fmt.Errorf("it holds %d objects, and must hold one %s and nothing else", len(objects), Kind)
	}
	if err := checkType(objects[0].GetAPIVersion(), objects[0].GetKind()); err != nil {
		return nil, err
	}
	data, err := objects[0].MarshalJSON()
	if err != nil {
		return nil, err
	}
	// Unlike the standard decoder, this one does not take an unknown "Result" for "result".
	report := &Report{}
	if err := kjson.Unmarshal(data, report); err != nil {
		return nil, fmt.Errorf("this is not a valid %s: %w", Kind, err)
	}
	if err := report.validate(); err != nil {
		return nil, err
	}
	return report, nil
}

func checkType(apiVersion, kind string) error {
	group, current, _ := strings.Cut(APIVersion, "/")
	given, ours := strings.CutPrefix(apiVersion, group+"/")
	// Kubernetes ranks v2alpha1 below v1, although it comes later.
	major, _, _ := strings.Cut(strings.Replace(given, "beta", "alpha", 1), "alpha")
	switch {
	case kind == "ConformanceReport":
		return fmt.Errorf(`this is a ConformanceReport, which "spokeproof conform" writes without --profile, and not a %s: %s`, Kind, howToSave)
	case kind != Kind:
		return fmt.Errorf("its kind is %s, and not %s: %s", kind, Kind, howToSave)
	case ours && version.CompareKubeAwareVersionStrings(major, current) > 0:
		return fmt.Errorf("its apiVersion %q is newer than %s, which this spokeproof reads: use the spokeproof that wrote it, or a later one", apiVersion, APIVersion)
	case apiVersion != APIVersion:
		return fmt.Errorf("its apiVersion is %q, and this spokeproof reads only %s", apiVersion, APIVersion)
	}
	return nil
}

func (r *Report) validate() error {
	if len(r.Tests) == 0 {
		return errors.New("the report has no tests: is the file cut short?")
	}
	if r.Profile == "" {
		return errors.New("the report names no profile")
	}
	seen := map[string]bool{}
	for i, test := range r.Tests {
		switch {
		case test.Name == "":
			return fmt.Errorf("test %d has no name", i+1)
		case seen[test.Name]:
			return fmt.Errorf("the test %q is named twice", test.Name)
		case test.Result == "":
			return fmt.Errorf("the test %q has no result: is the file cut short?", test.Name)
		case !slices.Contains(results, test.Result):
			return fmt.Errorf("the test %q has the unknown result %q: want passed, failed, skipped or inconclusive", test.Name, test.Result)
		}
		seen[test.Name] = true
	}
	return nil
}
