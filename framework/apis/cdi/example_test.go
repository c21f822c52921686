package cdi_test

import (
	"encoding/json"
	"fmt"

	"github.com/spokeproof/spokeproof/framework/apis/cdi"
)

func ExampleDataVolume() {
	var disk cdi.DataVolume
	err := json.Unmarshal([]byte(`{"spec":{"source":{"blank":{}},"storage":{"resources":{"requests":{"storage":"10Gi"}}}}}`), &disk)
	fmt.Println(disk.Spec.Storage.Resources.Requests.Storage(), err)
	// Output: 10Gi <nil>
}
