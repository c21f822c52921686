id: returned-spoke-unused
title: A spoke comes back with free quota, and waiting work is not offered to it
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  When MultiKueue reconnects to a spoke, it looks again only at the Workloads of which that spoke has objects. Nothing
  requeues one that was offered to the other spokes meanwhile.
steps:
  - Cut the hub off from the only spoke that has free quota.
  - Submit a Job, and wait until it is queued on the other spoke.
  - Restore the link, and touch nothing.
expected: The Job runs on the spoke that has returned.
workaround: After a spoke returns, change any annotation on each waiting Workload of the hub.
