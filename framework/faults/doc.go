// Package faults breaks what a fix depends on, to show that it still ends in the same state.
//
// An [Injector] sits in the REST configs of one fix. It can stop the fix at a write, refuse requests, delay
// watches and cut the fix off from a cluster, and it disturbs nobody else. [Sweep] tries every write in turn.
//
// [CutLink] and [RestartAPIServer] act on the whole fleet, so a spec that calls them must be Serial.
package faults
