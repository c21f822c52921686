// Package runname has a MultiKueue hub refuse a PipelineRun whose name is too long to reach a spoke.
//
// Kueue calls a run's Workload "pipelinerun-NAME-HASH", and puts that in a label of the spoke's run, which holds
// 63 characters. The fix is a ValidatingAdmissionPolicy, so no controller runs. Leave it out where Kueue
// and tekton-kueue both have the ShortWorkloadNames feature gate on.
package runname
