id: moved-job-wedges
title: A Job with a failed pod moves to another spoke, and its status on the hub sticks
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  MultiKueue overwrites the hub Job's whole status with that of the spoke's copy. A new copy counts failed pods from 0,
  and Kubernetes refuses to lower that counter. The error comes before the step that would finish the Workload.
steps:
  - Run a Job with a backoffLimit above 0, and let one pod fail.
  - Once the hub shows the failure, have the spoke evict the Job, so that it moves to another.
  - Let it succeed there.
expected: The hub's Job is Complete.
workaround: Patch status.failed of the spoke's Job up to the value that the hub's Job has.
