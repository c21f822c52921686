// Package process runs child programs so that their failures explain themselves
// and they do not outlive their parent.
package process

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// Start starts cmd, bound to the life of this process where the system can do that.
// The channel receives the result of waiting for it.
func Start(cmd *exec.Cmd) (<-chan error, error) {
	dieWithParent(cmd)
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			exited <- cmd.Wait()
		}
	}()
	return exited, <-started
}

// Run runs cmd to its end, bound like Start.
func Run(cmd *exec.Cmd) error {
	exited, err := Start(cmd)
	if err != nil {
		return err
	}
	return <-exited
}

// Command is exec.CommandContext, but does not wait for grandchildren that keep the output open.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// Output runs cmd and returns its trimmed standard output.
// Its error keeps the command and the end of what it printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := Run(cmd); err != nil {
		return "", Failed(cmd, err, stdout.String()+stderr.String())
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Failed describes a command that ended with err after printing output.
func Failed(cmd *exec.Cmd, err error, output string) error {
	if strings.TrimSpace(output) == "" {
		return fmt.Errorf("%s: %w", strings.Join(cmd.Args, " "), err)
	}
	return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, Tail(output))
}
