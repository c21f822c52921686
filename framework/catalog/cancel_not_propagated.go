package catalog

// CancelNotPropagated is the bug in which MultiKueue never carries a run's spec.status to its spoke.
func CancelNotPropagated() Bug {
	return Bug{
		ID:       "cancel-not-propagated",
		Title:    "Cancelling a PipelineRun on the hub does not stop it on the spoke",
		Area:     "tekton",
		Fix:      fixes + "cancellation",
		Upstream: true,
		ShownBy:  "Kueue and Tekton",
		Needs:    Needs{Spokes: true, Pipelines: true},
	}
}
