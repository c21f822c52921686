// Package kind runs each cluster as a kind node, with real pods, on Docker or Podman.
package kind

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/spokeproof/spokeproof/framework/internal/engine"
	"github.com/spokeproof/spokeproof/framework/internal/nodeimage"
	"github.com/spokeproof/spokeproof/framework/internal/provider"
)

// Name selects this provider.
const Name = "kind"

const (
	imageVariable = "KIND_IMAGE"
	// imagesVariable lists image archives to load into each node.
	imagesVariable = "SPOKEPROOF_IMAGES"
	stockImage     = "docker.io/kindest/node:v1.35.0@sha256:452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f"

	memoryPerCluster = 1500 << 20
)

// inotifyPerCluster is what a node's systemd, kubelet and pods use of the limits that all nodes share.
var inotifyPerCluster = map[string]int{"max_user_instances": 64, "max_user_watches": 8192}

// Choose makes plan a kind plan and says with what, or returns why kind cannot run here and leaves plan as it was.
func Choose(ctx context.Context, plan *provider.Plan) (reason string, err error) {
	host, err := engine.Detect(ctx)
	if err != nil {
		return "", err
	}
	if err := checkHost(host, len(plan.ClusterNames()), os.DirFS("/proc/sys/fs/inotify")); err != nil {
		return "", err
	}
	image, state, err := chooseImage(ctx, host.Engine)
	if err != nil {
		return "", err
	}
	plan.Provider, plan.RunsPods, plan.Engine, plan.NodeImage = Name, true, string(host.Engine), image
	return fmt.Sprintf("%s answers, and the node image %s %s", host.Engine, withoutDigest(image), state), nil
}

func checkHost(host engine.Host, clusters int, inotify fs.FS) error {
	if need := int64(clusters) * memoryPerCluster; host.MemoryBytes < need {
		return fmt.Errorf("%s has %d MiB of memory and %d clusters need %d MiB: give its virtual machine more",
			host.Engine, host.MemoryBytes>>20, clusters, need>>20)
	}
	for name, each := range inotifyPerCluster {
		// Where the engine runs in a virtual machine, there is no such file to read.
		text, _ := fs.ReadFile(inotify, name)
		if limit, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && limit < clusters*each {
			return fmt.Errorf("fs.inotify.%[1]s is %[2]d and %[3]d clusters need %[4]d: run `sudo sysctl fs.inotify.%[1]s=%[5]d`",
				name, limit, clusters, clusters*each, 8*each)
		}
	}
	return nil
}

func chooseImage(ctx context.Context, e engine.Engine) (image, state string, err error) {
	candidates := []string{stockImage, nodeimage.Name()}
	if wanted := os.Getenv(imageVariable); wanted != "" {
		candidates = []string{wanted}
	}
	for _, image := range candidates {
		if e.ImageID(ctx, image) != "" {
			return image, "is present", nil
		}
	}
	if e.CanPull(ctx, candidates[0]) {
		return candidates[0], "can be pulled", nil
	}
	return "", "", fmt.Errorf("%s neither has nor can pull the node image %s: `make node-image` builds one with no registry",
		e, withoutDigest(candidates[0]))
}

func withoutDigest(image string) string {
	name, _, _ := strings.Cut(image, "@")
	return name
}
