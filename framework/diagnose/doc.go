// Package diagnose tells whether a fleet shows the bugs of the catalogue, why, and what to do.
//
// [Run] reads live clusters, with GET requests only and never a Secret's value, or dumps of them,
// and gives the same answer for both. What it cannot see it reports as unchecked, never as healthy.
// Package report describes the result, and package preflight asks ahead of time whether a
// PipelineRun will find what it needs on a spoke.
package diagnose
