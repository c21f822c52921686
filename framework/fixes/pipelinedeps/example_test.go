package pipelinedeps_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
)

func ExampleRun() {
	hub, err := config.GetConfig()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	err = pipelinedeps.Run(ctx, hub, pipelinedeps.Options{
		Namespaces: []string{"ci"},
		Deadline:   5 * time.Minute,
		Policy: pipelinedeps.Policy{
			Secrets:           []pipelinedeps.SecretGrant{{Namespace: "ci", Spoke: "eu-*"}},
			SharedDefinitions: []pipelinedeps.Objects{{Namespace: "catalog", Name: "*"}},
		},
	})
	if err != nil {
		log.Print(err)
	}
}

func ExampleOptions_Validate() {
	options := pipelinedeps.Options{
		Deadline: -time.Minute,
		Policy:   pipelinedeps.Policy{Secrets: []pipelinedeps.SecretGrant{{Namespace: "*"}}},
	}
	fmt.Println(options.Validate())
	// Output:
	// the deadline -1m0s is negative
	// "*" is not the name of a namespace
	// "" is neither a name nor a pattern; "*" matches every name
}
