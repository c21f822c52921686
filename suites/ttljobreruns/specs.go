// Package ttljobreruns is the bug ttl-job-reruns. Its scenario is the behaviour of package multikueueprofile that names it.
package ttljobreruns

import "github.com/spokeproof/spokeproof/suites/internal/guarded"

var _ = guarded.Declare("ttl-job-reruns", "the Job ran again after it had succeeded")
