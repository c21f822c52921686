id: refusing-spoke-holds-job
title: One spoke refuses a Job, and keeps it from the spoke that would run it
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  MultiKueue deletes the other spokes' copies of the Workload before it tries to create the Job on the spoke that
  admitted it first. It then retries without limit, and the check stays Pending, so no timeout applies.
steps:
  - On one spoke, forbid new Jobs in the namespace, for instance with a ResourceQuota.
  - Submit a Job, and let that spoke admit its Workload first.
  - Give another spoke quota.
expected: The Job runs on a spoke that accepts it.
workaround: Lift the refusal, or stop the refusing spoke's LocalQueue and delete its copy of the Workload.
