package hypershift_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
)

func ExampleControlPlaneKey() {
	fmt.Println(hypershift.ControlPlaneKey(types.NamespacedName{Namespace: "clusters", Name: "qe.example"}))
	// Output: clusters-qe-example/qe.example
}
