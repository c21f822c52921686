// Package evictedjobkeepsquota is the bug evicted-job-keeps-quota. Its scenario is the behaviour of package multikueueprofile that names it.
package evictedjobkeepsquota

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("evicted-job-keeps-quota", "expected that the evicted Workload gives back its quota")
