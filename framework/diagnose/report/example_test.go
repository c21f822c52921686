package report_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/spokeproof/spokeproof/framework/diagnose/report"
)

func ExampleReport() {
	// This is what "spokeproof diagnose -o json" prints.
	output := `{"objectsRead": 4, "findings": [], "checked": ["cloud-resources-leak"],
		"unchecked": [{"bug": "cloud-resources-leak", "reason": "infra: it cannot be reached."}]}`
	var r report.Report
	if err := json.Unmarshal([]byte(output), &r); err != nil {
		log.Fatal(err)
	}
	fmt.Print(r.Text())
	// Output:
	// NOT CHECKED cloud-resources-leak
	//   infra: it cannot be reached.
	//
	// No findings in what could be checked. Objects read: 4. Checked: cloud-resources-leak.
}
