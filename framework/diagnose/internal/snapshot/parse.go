package snapshot

import (
	"strconv"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Parse finds the name and labels in an object's JSON. It also returns the resourceVersion as a
// number, or zero, by which the later of two copies is told.
func Parse(apiVersion string, data []byte) (*Object, uint64, error) {
	var head struct {
		Metadata struct {
			Namespace       string            `json:"namespace"`
			Name            string            `json:"name"`
			ResourceVersion string            `json:"resourceVersion"`
			Labels          map[string]string `json:"labels"`
		} `json:"metadata"`
	}
	if err := kjson.Unmarshal(data, &head); err != nil {
		return nil, 0, err
	}
	meta := head.Metadata
	version, _ := strconv.ParseUint(meta.ResourceVersion, 10, 64)
	return &Object{APIVersion: apiVersion, Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels, JSON: data}, version, nil
}
