id: recreated-job-never-runs
title: A Job that is deleted and created again under its name never runs
area: kueue
fix: github.com/spokeproof/spokeproof/framework/fixes/dispatchguard
upstream: true
shownBy: Kueue and Kubernetes
needs: {spokes: true, pipelines: true, shortTimeouts: true}
rootCause: >-
  MultiKueue takes any Job of the right name and origin label on a spoke for the copy of the hub's Job. It mirrors the
  status of the earlier Job's copy, even Complete, and creates nothing.
steps:
  - Run a Job on one spoke, cut the hub off from that spoke, and let the Job finish there.
  - Delete the Job on the hub, and create it again.
  - Restore the link, and let that spoke admit the new Workload before the garbage collector comes.
expected: The new Job runs a pod of its own.
workaround: Give each Job a new name with generateName, or wait until no spoke has the old Job before you create it again.
