package cancellation_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/spokeproof/spokeproof/framework/fixes/cancellation"
)

func ExampleRun() {
	hub, err := config.GetConfig()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	if err := cancellation.Run(ctx, hub, cancellation.Options{Namespaces: []string{"ci"}}); err != nil {
		log.Print(err)
	}
}
