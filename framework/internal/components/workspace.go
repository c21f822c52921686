package components

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/spokeproof/spokeproof/internal/process"
)

// workspace is a scratch Go module beside a cache entry. Results are renamed out of it once whole,
// so an interrupted build leaves nothing that a later run would use.
type workspace struct {
	dir string
	env []string
}

// inWorkspace calls work while no other process builds from the same pins.
func (s Store) inWorkspace(ctx context.Context, graph pins, work func(workspace) error) error {
	if _, err := exec.LookPath("go"); err != nil {
		return fmt.Errorf("building the components needs Go: %w", err)
	}
	root, err := graph.cacheDir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(root, "lock"))
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		s.say("waiting for another run, which is building the %s components", graph)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}

	// What an interrupted build left goes first. The new folder has a name of its own,
	// in case a compiler of that build is still writing.
	scratch := filepath.Join(root, "scratch")
	_ = os.RemoveAll(scratch)
	defer os.RemoveAll(scratch)
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return err
	}
	if err := graph.writeModule(dir); err != nil {
		return err
	}
	goos, goarch := s.platform()
	// GOGC trades the compiler's memory for time; the user's own value comes later and wins.
	env := append([]string{"GOGC=400"}, os.Environ()...)
	env = append(env, "CGO_ENABLED=0", "GOWORK=off", "GOOS="+goos, "GOARCH="+goarch,
		"GOFLAGS=-mod=readonly -buildvcs=false", "GOTMPDIR="+dir)
	return work(workspace{dir: dir, env: env})
}

func (w workspace) goCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := process.Command(ctx, "go", args...)
	cmd.Dir, cmd.Env = w.dir, w.env
	// Killing go alone would leave its compilers running.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
