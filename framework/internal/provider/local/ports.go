package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
)

// The range lies below every system's ephemeral ports, so no outgoing connection takes
// a port between its choice and its use.
const firstPort, portCount = 20000, 12000

type port int

func (p port) String() string  { return fmt.Sprint(int(p)) }
func (p port) address() string { return "127.0.0.1:" + p.String() }
func (p port) url() string     { return "https://" + p.address() }

// ports hands out TCP ports that no other fleet on the machine will choose.
// Holding the UDP port of the same number is the reservation: it is visible to every user, and ends with the process.
type ports struct {
	mu   sync.Mutex
	held []io.Closer
}

func (p *ports) reserve(ctx context.Context, into ...*port) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var listen net.ListenConfig
	for _, offset := range rand.Perm(portCount) {
		candidate := port(firstPort + offset)
		reservation, err := listen.ListenPacket(ctx, "udp4", candidate.address())
		if err != nil {
			continue
		}
		p.held = append(p.held, reservation)
		// Tekton listens on every interface, so the port must be free on all.
		probe, err := listen.Listen(ctx, "tcp", ":"+candidate.String())
		if err != nil {
			continue
		}
		if err := probe.Close(); err != nil {
			return err
		}
		*into[0] = candidate
		if into = into[1:]; len(into) == 0 {
			return nil
		}
	}
	return errors.Join(fmt.Errorf("no free port from %d to %d", firstPort, firstPort+portCount-1), ctx.Err())
}

func (p *ports) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, reservation := range p.held {
		_ = reservation.Close()
	}
	p.held = nil
}
