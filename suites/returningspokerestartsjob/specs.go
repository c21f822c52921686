// Package returningspokerestartsjob is the bug returning-spoke-restarts-job. Its scenario is the behaviour of package multikueueprofile that names it.
package returningspokerestartsjob

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("returning-spoke-restarts-job", "the Job was ended on the spoke that the hub had given it to")
