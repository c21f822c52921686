package provisionstatus

import (
	"errors"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	staleInstances = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "spokeproof_provisionstatus_stale_instances",
		Help: "ClusterInstances that are past their grace period and have no Provisioned condition.",
	}, []string{"controller"})
	touches = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "spokeproof_provisionstatus_touches_total",
		Help: "Attempts to annotate a ClusterDeployment, by result: success, conflict or error.",
	}, []string{"controller", "result"})
	healedInstances = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "spokeproof_provisionstatus_healed_total",
		Help: "ClusterInstances that got a Provisioned condition after their ClusterDeployment was annotated.",
	}, []string{"controller"})

	// Registering on first use leaves the registry of an operator that imports only the mapping alone.
	registerMetrics = sync.OnceValue(func() error {
		registry := metrics.Registry
		return errors.Join(registry.Register(staleInstances), registry.Register(touches), registry.Register(healedInstances))
	})
)

// healerMetrics are one healer's series. All exist from the start, so that a rate over the first increment works.
type healerMetrics struct {
	stale                              prometheus.Gauge
	touched, conflicts, errors, healed prometheus.Counter
}

func newHealerMetrics(controller string) healerMetrics {
	return healerMetrics{
		stale:     staleInstances.WithLabelValues(controller),
		touched:   touches.WithLabelValues(controller, "success"),
		conflicts: touches.WithLabelValues(controller, "conflict"),
		errors:    touches.WithLabelValues(controller, "error"),
		healed:    healedInstances.WithLabelValues(controller),
	}
}
