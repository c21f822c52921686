package catalog

// RunNameCollision is the bug in which MultiKueue commits to a spoke on which the run's name is taken.
func RunNameCollision() Bug {
	return Bug{
		ID:       "run-name-collision",
		Title:    "A PipelineRun waits for ever on a spoke that has a run of the same name",
		Ticket:   "kueue-11849",
		Area:     "tekton",
		Fix:      fixes + "pipelinedeps",
		Upstream: true,
		ShownBy:  "Kueue and Tekton",
		Needs:    Needs{Spokes: true, Pipelines: true},
	}
}
