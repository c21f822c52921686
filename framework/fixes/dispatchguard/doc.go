// Package dispatchguard keeps MultiKueue from restarting, rerunning or stranding work of any kind.
//
// [Run] serves a Kueue AdmissionCheck on every spoke, from the hub. A spoke admits work only while the hub reaches it,
// has nominated it, and has not given the work to another; while no other job there has the work's name; and if it
// would accept the job. Package pipelinedeps can be one more of these checks.
//
// Some faults come after an admission. For each of those, Run makes one small patch, and Kueue does the rest.
// It deletes nothing.
//
// An admin creates an AdmissionCheck with [DefaultControllerName] on each spoke, and lists it on the spoke's
// ClusterQueues. The package's page, docs/dispatch-guard.md, gives the full rules.
package dispatchguard
