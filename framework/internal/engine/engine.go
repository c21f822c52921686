// Package engine drives Docker or Podman through its command.
package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spokeproof/spokeproof/internal/process"
)

// Engine is the name of an engine's command.
type Engine string

// The supported engines.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

// variable is kind's own way to choose, which its library ignores.
const variable = "KIND_EXPERIMENTAL_PROVIDER"

const answerTimeout = 20 * time.Second

// Host describes the Linux system on which an engine runs containers, which may be a virtual machine.
type Host struct {
	Engine Engine
	// Arch is a GOARCH.
	Arch        string
	MemoryBytes int64
}

// Detect returns the first engine that answers.
func Detect(ctx context.Context) (Host, error) {
	candidates := []Engine{Docker, Podman}
	if wanted := Engine(os.Getenv(variable)); wanted == Docker || wanted == Podman {
		candidates = []Engine{wanted}
	} else if wanted != "" {
		return Host{}, fmt.Errorf("%s is %q, and only docker and podman are supported", variable, wanted)
	}
	var reasons []string
	for _, candidate := range candidates {
		host, err := candidate.Host(ctx)
		if err == nil {
			return host, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s %v", candidate, err))
	}
	return Host{}, fmt.Errorf("no container engine answers: %s", strings.Join(reasons, ", "))
}

// Host asks the engine about its system.
func (e Engine) Host(ctx context.Context) (Host, error) {
	if _, err := exec.LookPath(string(e)); err != nil {
		return Host{}, errors.New("is not installed")
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	output, err := e.Run(ctx, "info", "--format", "{{json .}}")
	if err != nil {
		return Host{}, fmt.Errorf("is not running (`%s info` says why)", e)
	}
	return parseInfo(e, output)
}

func parseInfo(e Engine, output string) (Host, error) {
	var info struct {
		// Docker's fields.
		Architecture string
		MemTotal     int64
		// Podman's. They also show a docker command that is Podman in disguise.
		Host struct {
			Arch     string
			MemTotal int64
		}
	}
	if err := json.Unmarshal([]byte(output), &info); err != nil {
		return Host{}, fmt.Errorf("gave an answer that does not parse: %w", err)
	}
	host := Host{Engine: e, Arch: info.Architecture, MemoryBytes: info.MemTotal}
	if e == Podman {
		host.Arch, host.MemoryBytes = info.Host.Arch, info.Host.MemTotal
	}
	host.Arch = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(host.Arch)
	if host.Arch == "" {
		return Host{}, fmt.Errorf("is not running (`%s info` says why)", e)
	}
	return host, nil
}

// Command returns an engine command.
func (e Engine) Command(ctx context.Context, args ...string) *exec.Cmd {
	return process.Command(ctx, string(e), args...)
}

// Run runs an engine command and returns its output.
func (e Engine) Run(ctx context.Context, args ...string) (string, error) {
	return process.Output(e.Command(ctx, args...))
}

// ImageID returns the id of an image that the engine has, or "".
func (e Engine) ImageID(ctx context.Context, image string) string {
	id, _ := e.Run(ctx, "image", "inspect", "--format", "{{.Id}}", image)
	return strings.TrimPrefix(id, "sha256:")
}

// CanPull reports whether the image's registry answers for it.
func (e Engine) CanPull(ctx context.Context, image string) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := e.Run(ctx, "manifest", "inspect", image)
	// Podman fetches the manifest of a single image, and then refuses to show it.
	return err == nil || strings.Contains(err.Error(), "manifest lists is not implemented")
}
