package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// maxListDepth bounds Lists within Lists, each of which is parsed again.
const maxListDepth = 8

// An Object is one Kubernetes object, kept as JSON because that is several times smaller than a map.
type Object struct {
	// TypeMeta is always complete, even where JSON leaves it to the List around it.
	metav1.TypeMeta
	// Line is where the object starts, or the JSON List that holds it.
	Line int
	// Listed is true for an item of a List whose start is there, so that no other item can be missing.
	Listed bool
	JSON   []byte
}

// Unstructured decodes the object.
func (o Object) Unstructured() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := kjson.Unmarshal(o.JSON, &object.Object); err != nil {
		return nil, err
	}
	object.SetAPIVersion(o.APIVersion)
	object.SetKind(o.Kind)
	return object, nil
}

type envelope struct {
	metav1.TypeMeta
	Items    json.RawMessage `json:"items"`
	Metadata *struct {
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
	} `json:"metadata"`
	Spec   *skipped `json:"spec"`
	Status *skipped `json:"status"`
}

func (e envelope) named() bool {
	return e.Metadata != nil && e.Metadata.Name+e.Metadata.GenerateName != ""
}

// addJSON adds an object, or the items of a List or an array. Other values are not ours.
func (c *collector) addJSON(data []byte, line int, in within) {
	if in.depth > maxListDepth {
		c.problem(at(line, fmt.Errorf("more than %d Lists within each other", maxListDepth)))
		return
	}
	var e envelope
	switch data[0] {
	case '[':
		e.Items = data
	case '{':
		if err := kjson.Unmarshal(data, &e); err != nil {
			if looksLikeObject(data) {
				c.problem(at(line, fmt.Errorf("not a valid Kubernetes object: %w", err)))
			}
			return
		}
	default:
		return
	}
	if isList(e.Kind) && !e.named() || e.Kind == "" && e.Items != nil {
		var items []json.RawMessage
		if e.Items != nil && json.Unmarshal(e.Items, &items) != nil {
			c.problem(at(line, errors.New("the items of a List must be a sequence")))
		}
		of := c.addList(e.TypeMeta, in)
		for _, item := range items {
			c.addJSON(item, line, of)
		}
		return
	}
	if e.Kind == "" {
		e.Kind = in.Kind
	}
	if e.APIVersion == "" && e.Kind == in.Kind {
		e.APIVersion = in.APIVersion
	}
	if e.APIVersion == "" {
		e.APIVersion = c.APIVersions[e.Kind]
	}
	switch {
	case e.Kind != "" && e.APIVersion != "" && !kindName.MatchString(e.Kind):
		c.problem(at(line, fmt.Errorf("%q is not the name of a kind", e.Kind)))
	case e.APIVersion != "" && c.meant(e.Kind) != e.Kind:
		c.problem(at(line, fmt.Errorf("the kind %q is spelled %s", e.Kind, c.meant(e.Kind))))
	case e.Kind != "" && e.APIVersion != "" && c.wants(e.Kind):
		c.Objects = append(c.Objects, Object{TypeMeta: e.TypeMeta, Line: line, Listed: in.whole, JSON: data})
	case e.Kind != "" && e.APIVersion != "":
		c.Skipped++
	case e.Kind != "" && e.named():
		c.problem(at(line, fmt.Errorf("this %q has no apiVersion", e.Kind)))
	case e.Kind == "" && (e.named() || e.APIVersion != "" && (e.Spec != nil || e.Status != nil)):
		c.problem(at(line, errors.New("this object has no kind: are its first lines missing, or indented differently?")))
	}
}

func isList(kind string) bool { return strings.HasSuffix(kind, "List") }

// within describes the List around an item. The zero value is no List.
type within struct {
	// TypeMeta is the type of the items of a typed List.
	metav1.TypeMeta
	whole bool
	depth int
}

// addList records a List. Its apiVersion comes first in kubectl's output, so without one the start was cut off.
func (c *collector) addList(list metav1.TypeMeta, outer within) within {
	in := within{whole: list.APIVersion != "" && list.Kind != "", depth: outer.depth + 1}
	if kind := strings.TrimSuffix(list.Kind, "List"); kind != "" {
		in.TypeMeta = metav1.TypeMeta{APIVersion: list.APIVersion, Kind: kind}
	}
	if list.Kind != "" {
		c.Lists = append(c.Lists, in.TypeMeta)
	}
	return in
}
