package provisionstatus_test

import (
	"strings"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// series holds a healer's metrics that are not zero, by name and result.
type series map[string]float64

func (h healer) metrics() (series, error) {
	families, err := metrics.Registry.Gather()
	found := series{}
	for _, family := range families {
		name, ours := strings.CutPrefix(family.GetName(), "spokeproof_provisionstatus_")
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			value := metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			if ours && labels["controller"] == h.name && value != 0 {
				found[strings.TrimSpace(name+" "+labels["result"])] = value
			}
		}
	}
	return found, err
}

// events returns the type and reason of each event about obj.
func (s *site) events(obj client.Object) (found []string, err error) {
	var list eventsv1.EventList
	err = s.hub.Client.List(s.t.Context(), &list, client.InNamespace(s.namespace))
	for _, event := range list.Items {
		if event.Regarding.UID == obj.GetUID() {
			found = append(found, event.Type+" "+event.Reason)
		}
	}
	return found, err
}

// expectLeftAlone waits for the healer to decide, and checks that it wrote nothing.
func (s *site) expectLeftAlone(h healer, reason string) {
	s.t.Helper()
	s.Eventually(h.Logs).Should(ContainElement(ContainSubstring(`"reason"="` + reason + `"`)))
	s.Expect(h.Writes()).To(BeEmpty())
}
