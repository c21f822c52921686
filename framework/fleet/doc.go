// Package fleet starts, finds and stops a hub with its spokes.
//
// A fleet belongs to a supervisor, which is the calling program run again: call [Supervise] first thing in
// main or TestMain. The supervisor ends the fleet when the process that called [Up] ends, however it ends,
// unless the fleet is kept. Any other process can [Attach] to it.
package fleet
