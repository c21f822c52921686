package hive_test

import (
	"fmt"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
)

func ExampleFindCondition() {
	conditions := []hive.Condition{{Type: hive.ClusterInstallStopped, Status: "True"}}
	fmt.Println(hive.FindCondition(conditions, hive.ClusterInstallStopped).Status)
	fmt.Println(hive.FindCondition(conditions, hive.ClusterInstallFailed))
	// Output:
	// True
	// <nil>
}
