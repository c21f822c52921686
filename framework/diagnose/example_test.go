package diagnose_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/spokeproof/spokeproof/framework/diagnose"
)

func ExampleRun() {
	dump := strings.NewReader(`
$ oc get hostedcluster guest -n clusters -o yaml
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata:
  name: guest
  namespace: clusters
  deletionTimestamp: "2026-01-31T09:30:00Z"
`)
	// For a live cluster, set Config in place of Stream.
	result, err := diagnose.Run(context.Background(), diagnose.Options{Hubs: []diagnose.Source{{Name: "hub", Stream: dump}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range result.Findings {
		fmt.Println(finding.Bug, finding.Severity, finding.Object)
	}
	// Output: cloud-resources-leak warning HostedCluster clusters/guest
}
