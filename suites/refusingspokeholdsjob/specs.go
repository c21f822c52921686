// Package refusingspokeholdsjob is the bug refusing-spoke-holds-job. Its scenario is the behaviour of package multikueueprofile that names it.
package refusingspokeholdsjob

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("refusing-spoke-holds-job", "expected that the Job runs on a spoke that accepts it")
