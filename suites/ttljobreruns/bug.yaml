id: ttl-job-reruns
title: A finished Job with a TTL runs again
ticket: kueue-14734
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  MultiKueue copies ttlSecondsAfterFinished to the spoke. The spoke deletes the finished Job and its Workload before the
  hub has seen the result, and the hub takes that for a lost reservation.
steps:
  - Run a Job with a ttlSecondsAfterFinished of 0.
  - Cut the hub off from its spoke, and let the Job finish.
  - Restore the link before workerLostTimeout has passed.
expected: The hub's Job is Complete after one run.
workaround: Leave ttlSecondsAfterFinished out, or make it longer than workerLostTimeout.
