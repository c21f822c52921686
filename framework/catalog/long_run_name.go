package catalog

// LongRunName is the bug in which a Workload's name overflows a label of the spoke's run.
func LongRunName() Bug {
	return Bug{
		ID:       "long-run-name",
		Title:    "A PipelineRun with a name of over 45 characters waits for ever",
		Ticket:   "kueue-10098",
		Area:     "tekton",
		Fix:      fixes + "runname",
		Upstream: true,
		ShownBy:  "Kueue and Tekton",
		Needs:    Needs{Spokes: true, Pipelines: true},
	}
}
