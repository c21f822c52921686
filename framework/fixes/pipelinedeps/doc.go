// Package pipelinedeps makes a PipelineRun that works on one cluster work through a MultiKueue hub.
//
// MultiKueue sends a spoke the run and nothing that the run refers to. [Run] serves a Kueue
// AdmissionCheck on every spoke, from the hub. Kueue keeps a run off a spoke until that check is
// Ready, and the check becomes Ready once the spoke has the run's Pipelines, Tasks, StepActions,
// ConfigMaps, Secrets and ServiceAccounts, and can be given its claims. It stays Pending on a spoke
// that already has another run of the same name.
//
// An admin creates an AdmissionCheck with [DefaultControllerName] on each spoke, and lists it on the
// spoke's ClusterQueues. [Policy] says what may leave the hub; by default no Secret does.
//
// Package dispatchguard can run this check as one of its own.
//
// The package's page, docs/pipelinedeps.md, gives the full rules.
package pipelinedeps
