// Package returnedspokeunused is the bug returned-spoke-unused. Its scenario is the behaviour of package multikueueprofile that names it.
package returnedspokeunused

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("returned-spoke-unused", "expected that the Job runs on the returned spoke")
