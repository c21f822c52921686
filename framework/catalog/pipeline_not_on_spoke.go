package catalog

// PipelineNotOnSpoke is the bug in which MultiKueue sends a PipelineRun without what it refers to.
func PipelineNotOnSpoke() Bug {
	return Bug{
		ID:       "pipeline-not-on-spoke",
		Title:    "A PipelineRun sent through MultiKueue fails with CouldntGetPipeline",
		Area:     "tekton",
		Fix:      fixes + "pipelinedeps",
		Upstream: true,
		ShownBy:  "Kueue and Tekton",
		Needs:    Needs{Spokes: true, Pipelines: true},
	}
}
