package upstream

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// Kueue's own dispatchers.
const (
	AllAtOnce   = "kueue.x-k8s.io/multikueue-dispatcher-all-at-once"
	Incremental = "kueue.x-k8s.io/multikueue-dispatcher-incremental"
)

// Duration keeps its default where Kueue's own types have written a null.
type Duration struct{ time.Duration }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(text []byte) error {
	var set *metav1.Duration
	err := json.Unmarshal(text, &set)
	if err == nil && set != nil {
		d.Duration = set.Duration
	}
	return err
}

// MultiKueueSettings are the parts of Kueue's configuration that decide how a hub dispatches.
type MultiKueueSettings struct {
	FeatureGates map[string]bool `json:"featureGates"`
	Controller   struct {
		GroupKindConcurrency map[string]int `json:"groupKindConcurrency"`
	} `json:"controller"`
	MultiKueue struct {
		DispatcherName     string   `json:"dispatcherName"`
		Origin             string   `json:"origin"`
		GCInterval         Duration `json:"gcInterval"`
		WorkerLostTimeout  Duration `json:"workerLostTimeout"`
		ExternalFrameworks []struct {
			Name string `json:"name"`
		} `json:"externalFrameworks"`
	} `json:"multiKueue"`
}

// ParseMultiKueueSettings reads Kueue's ConfigMap, and fills in Kueue's defaults.
func ParseMultiKueueSettings(config *corev1.ConfigMap) (s MultiKueueSettings, err error) {
	s.MultiKueue.DispatcherName, s.MultiKueue.Origin = AllAtOnce, "multikueue"
	s.MultiKueue.GCInterval.Duration, s.MultiKueue.WorkerLostTimeout.Duration = time.Minute, 15*time.Minute
	if err := yaml.Unmarshal([]byte(config.Data[ConfigMapKey]), &s); err != nil {
		return s, fmt.Errorf("ConfigMap %s/%s: %w", config.Namespace, config.Name, err)
	}
	return s, nil
}
