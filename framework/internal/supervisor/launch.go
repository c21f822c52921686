package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/spokeproof/spokeproof/internal/process"
)

// dirVariable tells our own executable to be the supervisor of the fleet in that folder.
const dirVariable = "SPOKEPROOF_SUPERVISE"

// message is a line from the supervisor to the process that launched it. The first is empty,
// and says that the supervisor holds the fleet's lock.
type message struct {
	Progress string `json:"progress,omitempty"`
	Failure  string `json:"failure,omitempty"`
	Ready    bool   `json:"ready,omitempty"`
}

// Launched is a supervisor that this process started.
type Launched struct {
	Dir Dir
	// lifeline is the supervisor's standard input. It closes when this process ends, however that happens.
	lifeline io.Closer
	messages *os.File
	decoder  *json.Decoder
}

// Launch starts a supervisor, which starts the fleet.
func Launch(ctx context.Context, state State) (_ *Launched, err error) {
	if !mainCalled {
		return nil, errors.New("fleet.Supervise must be called first thing in main or TestMain")
	}
	root, unlock, err := lockRegistry(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	launched := &Launched{Dir: Dir(filepath.Join(root, rand.String(6)))}
	if err := os.Mkdir(string(launched.Dir), 0o700); err != nil {
		return nil, err
	}
	if err := launched.Dir.writeState(state); err != nil {
		return nil, err
	}
	if err := launched.spawn(); err != nil {
		return nil, fmt.Errorf("starting the fleet's supervisor: %w", err)
	}
	if err := launched.decoder.Decode(&message{}); err != nil {
		return nil, launched.Dir.Err()
	}
	return launched, nil
}

func (l *Launched) spawn() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(l.Dir.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	messages, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	l.messages, l.decoder = messages, json.NewDecoder(messages)

	cmd := exec.Command(self) //nolint:noctx // The supervisor ends through its lifeline, after it has cleaned up.
	cmd.Args = []string{"spokeproof-supervisor"}
	cmd.Env = append(os.Environ(), dirVariable+"="+string(l.Dir))
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{theirs}
	// In a session of its own, Ctrl-C does not take the clusters from under specs that are saving evidence.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if l.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		if cmd.Wait() != nil {
			// A killed supervisor cannot end its components, and only Linux does that for it.
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	}()
	return nil
}

// WaitReady relays progress until the fleet is ready or has failed. Either way, the caller must stop it.
func (l *Launched) WaitReady(ctx context.Context, progress io.Writer) error {
	defer l.messages.Close()
	defer context.AfterFunc(ctx, func() { _ = l.messages.Close() })()
	for {
		var m message
		err := l.decoder.Decode(&m)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return fmt.Errorf("the fleet's supervisor ended; its log ends:\n%s", process.TailFile(l.Dir.Log()))
		case m.Failure != "":
			return errors.New(m.Failure)
		case m.Ready:
			return nil
		}
		fmt.Fprintln(progress, m.Progress)
	}
}
