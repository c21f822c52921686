// Package link is a way from a hub to one namespace of a spoke, which one test can watch, hold, refuse and cut.
// It is a proxy for the spoke's API server, in the test's own process.
package link

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
)

// FixServerName is the TLS server name by which a fix tells its own attempts to connect from Kueue's.
const FixServerName = "fix.spokeproof.invalid"

// Link listens until it is closed.
type Link struct {
	// Config is how a client goes through the link.
	Config *rest.Config

	server *http.Server

	mu          sync.Mutex
	cut         bool
	refused     int
	connections map[net.Conn]bool
}

// Open listens on a free port of an IP address. A client with the link's own token acts as the spoke's
// config does, but only within the namespace.
func Open(ctx context.Context, address string, spoke *rest.Config, namespace string, hooks Hooks) (*Link, error) {
	identity, err := identityOf(address)
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	handler, err := newProxy(spoke, namespace, token, hooks)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(address, "0"))
	if err != nil {
		return nil, err
	}
	l := &Link{connections: map[net.Conn]bool{}, Config: &rest.Config{
		Host: "https://" + listener.Addr().String(), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: identity.chain},
	}}
	l.server = &http.Server{
		Handler: handler, ConnState: l.track, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{identity.certificate}, GetConfigForClient: l.admit},
	}
	go func() { _ = l.server.ServeTLS(listener, "", "") }() // It ends with Close.
	return l, nil
}

// admit ends a handshake with an alert while the link is cut. A client reports that at once, where it
// would take a closed connection for a hiccup and retry for seconds.
func (l *Link) admit(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.cut {
		return nil, nil
	}
	if hello.ServerName != FixServerName {
		l.refused++
	}
	return nil, errors.New("the link is cut")
}

func (l *Link) track(connection net.Conn, state http.ConnState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch state {
	case http.StateNew:
		l.connections[connection] = true
	case http.StateClosed:
		delete(l.connections, connection)
	}
}

// Cut breaks all connections, and refuses new ones until Restore.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	for connection := range l.connections {
		if secure, ok := connection.(*tls.Conn); ok {
			_ = secure.NetConn().Close() // It may have closed by itself.
		}
	}
}

// Restore accepts connections again.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}

// IsCut reports whether connections are refused.
func (l *Link) IsCut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cut
}

// Refused returns how many connections Kueue has tried while the link was cut.
func (l *Link) Refused() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refused
}

// Close ends the link.
func (l *Link) Close() error { return l.server.Close() }

type identity struct {
	chain       []byte
	certificate tls.Certificate
}

// identities holds a function for each address, since a key takes long to make and links are many.
var identities sync.Map

func identityOf(address string) (identity, error) {
	stored, _ := identities.LoadOrStore(address, sync.OnceValues(func() (identity, error) {
		chain, key, err := certutil.GenerateSelfSignedCertKey(address, nil, []string{FixServerName})
		if err != nil {
			return identity{}, err
		}
		certificate, err := tls.X509KeyPair(chain, key)
		return identity{chain, certificate}, err
	}))
	generate, _ := stored.(func() (identity, error))
	return generate()
}
