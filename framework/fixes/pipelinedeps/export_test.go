package pipelinedeps

// PolicyOn lets tests of the supplier use the real policy.
var PolicyOn = Policy.on
