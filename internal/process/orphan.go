package process

import (
	"context"
	"errors"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// UntilOrphaned returns a context that also ends when this process's parent does.
func UntilOrphaned(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	parent := os.Getppid()
	go wait.UntilWithContext(ctx, func(context.Context) {
		if os.Getppid() != parent {
			cancel(errors.New("the parent process ended"))
		}
	}, 200*time.Millisecond)
	return ctx
}
