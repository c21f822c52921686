// Package spokeprep deals with a PipelineRun whose namespace or LocalQueue is missing on its MultiKueue spokes.
//
// MultiKueue then waits, and says nothing. [Run] puts the reason on the hub's run for as long as no spoke
// is prepared for it, and creates what is missing where the admin allows.
package spokeprep
