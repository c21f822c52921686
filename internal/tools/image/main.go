// Image packs a Linux spokeproof binary as the controller's image, with no container engine.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/spokeproof/spokeproof/internal/image"
)

func main() {
	binary := flag.String("binary", "", "the static binary")
	arch := flag.String("arch", "", "its GOARCH")
	name := flag.String("name", "", "the image's name and tag")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()

	controller := image.OfProgram(*name, *binary, "/usr/local/bin/spokeproof")
	// The Deployment names no UID but forbids root, and only a numeric user lets the kubelet verify that.
	controller.Config.User = "65532:65532"
	if err := image.WriteArchive(*output, *arch, controller); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(2)
	}
}
