package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

const maxValueLength = 300

// Describe returns a paragraph for each change: when, where and what, then the fields that changed.
func Describe(changes []Change) []string {
	previous := map[types.UID]map[string]string{}
	var paragraphs []string
	for _, change := range changes {
		var text strings.Builder
		fmt.Fprintf(&text, "%s %-7s %-8s %s\n", change.Time.Format("15:04:05.000"), change.Cluster, change.Type, Name(change.Object))
		before, after := previous[change.Object.GetUID()], fields(change.Object)
		previous[change.Object.GetUID()] = after
		if change.Type == watch.Modified && before != nil {
			writeDifference(&text, before, after)
		}
		paragraphs = append(paragraphs, text.String())
	}
	return paragraphs
}

// Name returns "Kind namespace/name".
func Name(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

func writeDifference(text *strings.Builder, before, after map[string]string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		was, now := before[path], after[path]
		switch {
		case was == now || path == ".metadata.resourceVersion":
		case was == "":
			fmt.Fprintf(text, "    + %s: %s\n", path, shorten(now))
		case now == "":
			fmt.Fprintf(text, "    - %s: %s\n", path, shorten(was))
		default:
			fmt.Fprintf(text, "    ~ %s: %s -> %s\n", path, shorten(was), shorten(now))
		}
	}
}

func shorten(value string) string {
	if len(value) <= maxValueLength {
		return value
	}
	return strings.ToValidUTF8(value[:maxValueLength], "") + "..."
}

// fields flattens an object into its leaves, as JSON by path.
func fields(object *unstructured.Unstructured) map[string]string {
	leaves := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				walk(path+"."+key, child)
			}
		case []any:
			for i, child := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), child)
			}
		default:
			text, _ := json.Marshal(value) // It came from JSON.
			leaves[path] = string(text)
		}
	}
	walk("", object.Object)
	return leaves
}
