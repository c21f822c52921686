package teardown

import (
	"errors"
	"fmt"
)

// Result says how far a teardown got. It is valid even beside an error.
type Result struct {
	// Cleanup is what became of the guest's cloud resources.
	Cleanup Cleanup
	// Message explains Cleanup, in HyperShift's own words where it gave any.
	Message string
	// Gone is true once the HostedCluster is known to exist no longer.
	Gone bool
}

// Cleanup is the verdict on a guest's cloud resources. Only CleanupFinished means that they are gone.
type Cleanup string

const (
	// CleanupFinished means that the control plane reported every cloud resource destroyed.
	CleanupFinished Cleanup = "Finished"
	// CleanupNotRequested means that the cluster does not ask for cleanup.
	CleanupNotRequested Cleanup = "NotRequested"
	// CleanupPending means that cleanup is requested, and that the call returned before its end.
	CleanupPending Cleanup = "Pending"
	// CleanupSkipped means that HyperShift went on without cleanup, as it does when it cannot reach the guest.
	CleanupSkipped Cleanup = "Skipped"
	// CleanupTimedOut means that HyperShift gave up waiting, as it does for a volume with the Retain policy.
	CleanupTimedOut Cleanup = "TimedOut"
	// CleanupMissed means that the control plane was gone before the request could reach it.
	CleanupMissed Cleanup = "Missed"
	// CleanupUnknown means that no verdict could be seen. Resources may or may not remain.
	CleanupUnknown Cleanup = "Unknown"
)

// Test for these errors with errors.Is.
var (
	// ErrCleanupIncomplete means that cleanup was wanted, and that teardown went on without
	// confirming it. Result.Cleanup says why. Look for leftovers on the infrastructure.
	ErrCleanupIncomplete = errors.New("cloud resources may remain")
	// ErrNotFound means that there was no such HostedCluster to begin with.
	ErrNotFound = errors.New("no such HostedCluster")
	// ErrReplaced means that the name now belongs to another HostedCluster, which was left alone.
	ErrReplaced = errors.New("another HostedCluster has taken the name")
	// ErrNotDeleting means that Rescue was given a live cluster, which was left alone.
	ErrNotDeleting = errors.New("the HostedCluster is not being deleted")
	// ErrInfrastructurePending means that an earlier destroy holds the cluster until its platform's
	// infrastructure is removed, and that Options.DestroyInfrastructure is nil. Nothing was changed.
	ErrInfrastructurePending = errors.New("an earlier destroy has yet to remove the platform's infrastructure")
)

func (r Result) err() error {
	switch r.Cleanup {
	case CleanupFinished, CleanupNotRequested, CleanupPending:
		return nil
	default:
		return fmt.Errorf("%w (%s): %s", ErrCleanupIncomplete, r.Cleanup, r.Message)
	}
}
