// Package movedjobwedges is the bug moved-job-wedges. Its scenario is the behaviour of package multikueueprofile that names it.
package movedjobwedges

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("moved-job-wedges", "expected that the hub's Job is Complete")
