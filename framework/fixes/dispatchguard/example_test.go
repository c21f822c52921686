package dispatchguard_test

import (
	"context"
	"log"

	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/spokeproof/spokeproof/framework/fixes/dispatchguard"
	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
)

// This guards the work of one namespace, and also gives its PipelineRuns what they refer to.
func ExampleRun() {
	options := dispatchguard.Options{Namespaces: []string{"team-a"}, PipelineDeps: &pipelinedeps.Options{}}
	if err := dispatchguard.Run(context.Background(), config.GetConfigOrDie(), options); err != nil {
		log.Fatal(err)
	}
}
