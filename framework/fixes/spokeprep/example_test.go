package spokeprep_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/spokeproof/spokeproof/framework/fixes/spokeprep"
)

func ExampleRun() {
	hub, err := config.GetConfig()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	// Runs in any other namespace are only told why they wait.
	if err := spokeprep.Run(ctx, hub, spokeprep.Options{Create: []string{"team-*"}}); err != nil {
		log.Print(err)
	}
}

func ExampleOptions_Validate() {
	fmt.Println(spokeprep.Options{Create: []string{"team-*", "team-["}}.Validate())
	// Output: "team-[" is neither a namespace nor a pattern
}
