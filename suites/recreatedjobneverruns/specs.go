// Package recreatedjobneverruns is the bug recreated-job-never-runs. Its scenario is the behaviour of package multikueueprofile that names it.
package recreatedjobneverruns

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("recreated-job-never-runs", "the new Job was reported Complete")
