// Package marks holds the names on which a test fleet and its tenants agree.
package marks

const (
	// QueueLabel, on a namespace, names the LocalQueue to which the admission policy sends its PipelineRuns.
	QueueLabel = "spokeproof.dev/queue"
	// HoldAnnotation keeps a TaskRun's pod running on the local provider.
	HoldAnnotation = "spokeproof.dev/hold"

	// Flavor is the ResourceFlavor on every cluster.
	Flavor = "default"
	// MultiKueueCheck is the hub's AdmissionCheck that dispatches to both spokes.
	MultiKueueCheck = "multikueue"
	// RunResource is the quota of which each PipelineRun takes one.
	RunResource = "tekton.dev/pipelineruns"
)
