package local

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// relay stands where the network between a hub and a spoke would, so that it can be cut.
type relay struct {
	listener net.Listener
	target   port

	mu sync.Mutex
	// link ends when the relay is cut, and each connection with it.
	link context.Context
	cut  context.CancelFunc
}

func newRelay(ctx context.Context, at, target port) (*relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", at.address())
	if err != nil {
		return nil, err
	}
	r := &relay{listener: listener, target: target}
	r.link, r.cut = context.WithCancel(context.Background())
	go func() {
		for {
			downstream, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				go r.forward(downstream)
			}
		}
	}()
	return r, nil
}

func (r *relay) forward(downstream net.Conn) {
	defer downstream.Close()
	r.mu.Lock()
	ctx, end := context.WithCancel(r.link)
	r.mu.Unlock()
	defer end()
	if ctx.Err() != nil {
		// A client takes a connection that is merely closed for a hiccup, and retries for seconds before it tells Kueue.
		refuse := &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return nil, ctx.Err() }}
		_ = downstream.SetDeadline(time.Now().Add(time.Minute))
		_ = tls.Server(downstream, refuse).HandshakeContext(context.WithoutCancel(ctx))
		return
	}
	upstream, err := new(net.Dialer).DialContext(ctx, "tcp", r.target.address())
	if err != nil {
		return
	}
	defer upstream.Close()
	go func() { _, _ = io.Copy(upstream, downstream); end() }()
	go func() { _, _ = io.Copy(downstream, upstream); end() }()
	<-ctx.Done()
}

func (r *relay) set(up bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !up {
		r.cut()
	} else if r.link.Err() != nil {
		r.link, r.cut = context.WithCancel(context.Background())
	}
}

func (r *relay) close() {
	_ = r.listener.Close()
	r.set(false)
}
