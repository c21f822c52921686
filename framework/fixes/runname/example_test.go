package runname_test

import (
	"fmt"

	"github.com/spokeproof/spokeproof/framework/fixes/runname"
)

func ExampleObjects() {
	for _, object := range runname.Objects(runname.Options{Namespaces: []string{"ci"}}) {
		fmt.Println(object.GetObjectKind().GroupVersionKind().Kind, object.GetName())
	}
	fmt.Println("the longest name has", runname.MaxLength, "characters")
	// Output:
	// ValidatingAdmissionPolicy spokeproof-run-name
	// ValidatingAdmissionPolicyBinding spokeproof-run-name
	// the longest name has 45 characters
}
