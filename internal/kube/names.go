package kube

const (
	// QueueLabel names the LocalQueue to which the admission policy sends the PipelineRuns of its namespace.
	QueueLabel = "spokeproof.dev/queue"
	// HoldAnnotation keeps the pod of a TaskRun or a Job running on the local provider.
	HoldAnnotation = "spokeproof.dev/hold"
	// ExitAnnotation tells the running pod of a test's Job to end, with its value as the exit code.
	ExitAnnotation = "spokeproof.dev/exit-code"
	// ConformLabel is on every object that conform creates. Its value is the name of the scenario's namespace.
	ConformLabel = "spokeproof.dev/conform"

	// Flavor is the ResourceFlavor on every cluster.
	Flavor = "default"
	// MultiKueueCheck is the hub's AdmissionCheck that dispatches to both spokes.
	MultiKueueCheck = "multikueue"
	// RunResource is the quota of which each PipelineRun takes one.
	RunResource = "tekton.dev/pipelineruns"
	// PendingMessage is in the condition of every queued run on the hub. It is tekton-kueue's, and names no cause.
	PendingMessage = "PipelineRun is pending, waiting for MultiKueue admission"
)
