package catalog

// SpokeNotPrepared is the bug in which MultiKueue does not say that a spoke cannot queue a run.
func SpokeNotPrepared() Bug {
	return Bug{
		ID:       "spoke-not-prepared",
		Title:    "A PipelineRun waits in silence while the spokes lack its namespace or LocalQueue",
		Area:     "tekton",
		Fix:      fixes + "spokeprep",
		Upstream: true,
		ShownBy:  "Kueue and Tekton",
		Needs:    Needs{Spokes: true, Pipelines: true},
	}
}
