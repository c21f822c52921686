id: returning-spoke-restarts-job
title: A lost spoke comes back, and the Job that had moved to another is ended there
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  When several spokes have admitted a Workload, MultiKueue keeps the oldest admission and deletes the others, without a
  look at the clusterName that the hub has recorded. The returning spoke's stale copy is the oldest.
steps:
  - Run a long Job on one spoke.
  - Cut the hub off from that spoke for longer than workerLostTimeout, and wait until the Job runs on another.
  - Restore the link.
expected: The Job runs on where it is, and the returning spoke's copy is removed.
workaround: Before you let a lost spoke reconnect, delete the Jobs and Workloads on it that the hub has given to another spoke.
