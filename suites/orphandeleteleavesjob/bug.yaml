id: orphan-delete-leaves-job
title: A Job that is deleted with --cascade=orphan goes on running on its spoke
ticket: kueue-15488
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  MultiKueue finds a job's kind through its Workload's owner. It rejects a Workload with no owner before any cleanup,
  and its garbage collector spares copies for as long as the hub's Workload exists.
steps:
  - Run a Job on a spoke.
  - Delete it on the hub with --cascade=orphan.
expected: The Job's pod stops, and no cluster holds quota for it.
workaround: Delete the hub's ownerless Workload too. The garbage collector then cleans the spoke.
