// Nodeimage builds the kind node image into the container engine, if it is missing or stale, and prints its name.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spokeproof/spokeproof/framework/internal/nodeimage"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := nodeimage.Build(ctx, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "node-image:", err)
		os.Exit(2)
	}
	fmt.Println(nodeimage.Name())
}
