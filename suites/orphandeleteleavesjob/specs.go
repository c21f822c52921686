// Package orphandeleteleavesjob is the bug orphan-delete-leaves-job. Its scenario is the behaviour of package multikueueprofile that names it.
package orphandeleteleavesjob

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("orphan-delete-leaves-job", "expected that the Job's pod stops")
