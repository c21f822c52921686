package explore

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/internal/lane"
	"github.com/spokeproof/spokeproof/internal/manifest"
	"github.com/spokeproof/spokeproof/internal/quote"
)

const apiVersion = "spokeproof.dev/v1"

// Finding is a violation that came again when its plan was repeated. It is stored as a file, which a replay reads.
type Finding struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Violation
	// Bug is the catalogue's bug that it shows, if any. Causes are all the ids that "why" gave.
	Bug    string   `json:"bug,omitempty"`
	Causes []string `json:"causes,omitempty"`

	KueueVersion string `json:"kueueVersion"`
	WithFixes    bool   `json:"withFixes"`
	// Plan is the smallest that was found to give the violation, and Words is the same for a person.
	Plan  Plan     `json:"plan"`
	Words []string `json:"words"`
	// State is that of the objects when the invariant was broken.
	State    string       `json:"state"`
	Timeline []lane.Event `json:"timeline"`

	file string
}

// name matches a finding against the catalogue. The search never sees the result.
func (f *Finding) name(causes []string) {
	f.Causes = slices.Compact(slices.Sorted(slices.Values(causes)))
	for _, id := range causes {
		if bug, err := catalog.Find(id); err == nil && f.Bug == "" {
			f.Bug = bug.ID
		}
	}
}

// save writes the finding under a name that is the same in every search.
func (f *Finding) save(dir string) error {
	f.APIVersion, f.Kind, f.Words = apiVersion, "Finding", f.Plan.Words()
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(f.Symptom)) // It never fails.
	f.file = filepath.Join(dir, fmt.Sprintf("%s-%08x.yaml", f.Invariant, hash.Sum32()))
	text, err := yaml.Marshal(f)
	if err != nil {
		return err
	}
	return os.WriteFile(f.file, text, 0o644)
}

// maxFindingSize is many times that of the longest timeline.
const maxFindingSize = 1 << 20

// ReadFinding reads a file that a search has saved.
func ReadFinding(path string) (*Finding, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFindingSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a finding", path, maxFindingSize>>20)
	}
	objects, err := manifest.Read(path, file)
	if err != nil {
		return nil, err
	}
	f := &Finding{file: path}
	switch {
	case len(objects) != 1:
		err = fmt.Errorf("it holds %d objects, and not one Finding", len(objects))
	case objects[0].GetKind() != "Finding":
		err = fmt.Errorf("it is a %s, and not a Finding", objects[0].GetKind())
	case objects[0].GetAPIVersion() != apiVersion:
		err = fmt.Errorf("it is in format %q, which needs a newer spokeproof", objects[0].GetAPIVersion())
	default:
		// A replay makes its own.
		delete(objects[0].Object, "timeline")
		err = f.decode(objects[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// decode is strict, since a mistyped key would replay another plan than was meant.
func (f *Finding) decode(object *unstructured.Unstructured) error {
	text, err := object.MarshalJSON()
	if err == nil {
		err = yaml.UnmarshalStrict(text, f)
	}
	switch {
	case err != nil:
		return err
	case f.Invariant == "" || f.Symptom == "":
		return errors.New("it names no invariant and symptom")
	case !slices.Contains(invariants, f.Invariant):
		return fmt.Errorf("no invariant is called %q; they are %s", f.Invariant, strings.Join(invariants, ", "))
	}
	return f.Plan.validate()
}

func (f *Finding) text(out *strings.Builder) {
	line := func(format string, args ...any) { out.WriteString(quote.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("%s: %s", f.Invariant, f.Symptom)
	if f.Bug != "" {
		line("  This is the catalogue's bug %s.", f.Bug)
	} else {
		line("  This is not in the catalogue.")
	}
	for i, words := range f.Plan.Words() {
		line("  %d. %s", i+1, words)
	}
}
