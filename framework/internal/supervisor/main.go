package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	messagesFD     = 3
	destroyTimeout = 3 * time.Minute
)

var mainCalled bool

// Main returns at once, unless this process was launched as a supervisor. Then it never returns.
func Main() {
	mainCalled = true
	dir := os.Getenv(dirVariable)
	if dir == "" {
		return
	}
	syscall.CloseOnExec(messagesFD)
	log.SetLogger(textlogger.NewLogger(textlogger.NewConfig()))
	s := &supervisor{dir: Dir(dir), messages: json.NewEncoder(os.NewFile(messagesFD, "messages"))}
	if err := s.run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

type supervisor struct {
	dir   Dir
	state State

	sending  sync.Mutex
	messages *json.Encoder

	failOnce    sync.Once
	abortLaunch context.CancelCauseFunc
}

func (s *supervisor) run() (err error) {
	lock := s.dir.lock()
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if s.state, err = s.dir.State(); err != nil {
		return err
	}
	s.send(message{})

	life, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ready := make(chan struct{})
	go func() {
		s.awaitParentEnd(life, ready)
		stop()
	}()
	go func() {
		s.awaitStopFile(life)
		stop()
	}()

	launch, abort := context.WithCancelCause(life)
	defer abort(nil)
	s.abortLaunch = abort
	clusters := s.dir.Clusters(s.state.Plan, s.fail)
	if err := s.start(life, launch, clusters); err != nil {
		s.fail(err)
		s.send(message{Failure: context.Cause(launch).Error()})
	} else {
		close(ready)
		go s.serveRequests(life, clusters)
		s.send(message{Ready: true})
	}

	// Even a broken fleet stays until it is told to go, so that its evidence can be saved.
	<-life.Done()
	s.failOnce.Do(func() {})
	ctx, cancel := context.WithTimeout(context.Background(), destroyTimeout)
	defer cancel()
	return s.dir.destroy(ctx, clusters)
}

// awaitParentEnd returns when the launching process has ended, unless the fleet is by then ready and kept.
func (s *supervisor) awaitParentEnd(life context.Context, ready <-chan struct{}) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	select {
	case <-ready:
		if s.state.Keep {
			<-life.Done()
		}
	default:
	}
}

// awaitStopFile also returns when the fleet's folder has been deleted, as nobody could reach the fleet again.
func (s *supervisor) awaitStopFile(life context.Context) {
	_ = wait.PollUntilContextCancel(life, 2*pollInterval, true, func(context.Context) (bool, error) {
		_, stopErr := os.Stat(s.dir.stopFile())
		_, stateErr := os.Stat(s.dir.stateFile())
		return stopErr == nil || os.IsNotExist(stateErr), nil
	})
}

// fail records the first thing that breaks the fleet, where every attached process looks for it.
func (s *supervisor) fail(cause error) {
	s.failOnce.Do(func() {
		fmt.Fprintln(os.Stderr, cause)
		if err := writeWhole(s.dir.failureFile(), []byte(cause.Error())); err != nil {
			// Dying is the one way left to tell them.
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		s.abortLaunch(cause)
	})
}

func (s *supervisor) send(m message) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.messages.Encode(m) // The launching process may be gone, which the lifeline shows.
}
