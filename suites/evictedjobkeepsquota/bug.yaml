id: evicted-job-keeps-quota
title: A Job that is evicted from a lost spoke keeps its quota on the hub
ticket: kueue-15380
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  Kueue releases an evicted Job's quota only once the Job shows no active pod. On a hub, only a spoke's copy ever
  updates that count, and the lost spoke cannot.
steps:
  - Run a Job on one spoke, while no other has quota for it.
  - Cut the hub off from that spoke for longer than workerLostTimeout.
expected: The evicted Workload gives back its quota, and is queued again.
workaround: Patch status.active and status.ready of the hub's Job to 0.
