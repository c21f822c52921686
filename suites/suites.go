// Package suites is the one Ginkgo suite. Importing it declares the specs of every built-in bug, and registers its scenario.
package suites

import (
	// A bug joins the suite with one line here.
	_ "github.com/spokeproof/spokeproof/suites/cancelnotpropagated"
	_ "github.com/spokeproof/spokeproof/suites/cloudresourcesleak"
	_ "github.com/spokeproof/spokeproof/suites/evictedjobkeepsquota"
	_ "github.com/spokeproof/spokeproof/suites/longrunname"
	_ "github.com/spokeproof/spokeproof/suites/movedjobwedges"
	_ "github.com/spokeproof/spokeproof/suites/orphandeleteleavesjob"
	_ "github.com/spokeproof/spokeproof/suites/pipelinenotonspoke"
	_ "github.com/spokeproof/spokeproof/suites/recreatedjobneverruns"
	_ "github.com/spokeproof/spokeproof/suites/refusingspokeholdsjob"
	_ "github.com/spokeproof/spokeproof/suites/returnedspokeunused"
	_ "github.com/spokeproof/spokeproof/suites/returningspokerestartsjob"
	_ "github.com/spokeproof/spokeproof/suites/runnamecollision"
	_ "github.com/spokeproof/spokeproof/suites/spokenotprepared"
	_ "github.com/spokeproof/spokeproof/suites/staleprovisionstatus"
	_ "github.com/spokeproof/spokeproof/suites/ttljobreruns"
)
