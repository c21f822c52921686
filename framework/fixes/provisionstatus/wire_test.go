package provisionstatus_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// wire sits between a client and the API server. It records writes, and lets a test act just before a request.
type wire struct {
	// before may answer the request itself, with a status code. Zero passes it on.
	before func(*http.Request) int

	mu     sync.Mutex
	writes []string
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (w *wire) attach(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			if w.before != nil {
				if code := w.before(req); code != 0 {
					return &http.Response{StatusCode: code, Request: req, Body: io.NopCloser(strings.NewReader("injected"))}, nil
				}
			}
			if req.Method != http.MethodGet && !strings.Contains(req.URL.Path, "/events") {
				// The path is /apis/<group>/<version>/namespaces/<namespace>/<resource>...
				resource := strings.SplitN(req.URL.Path, "/", 7)
				w.mu.Lock()
				w.writes = append(w.writes, req.Method+" "+resource[len(resource)-1])
				w.mu.Unlock()
			}
			return next.RoundTrip(req)
		})
	})
	return config
}

// Writes lists the writes that were sent to the server, whether or not they changed anything. Events are left out.
func (w *wire) Writes() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.writes)
}

// first returns a hook that calls act for the first n requests with the given method whose path ends in suffix.
func first(n int, method, suffix string, act func() int) func(*http.Request) int {
	var mu sync.Mutex
	return func(req *http.Request) int {
		mu.Lock()
		defer mu.Unlock()
		if n == 0 || req.Method != method || !strings.HasSuffix(req.URL.Path, suffix) {
			return 0
		}
		n--
		return act()
	}
}

func unavailable() int { return http.StatusServiceUnavailable }

// confineWrites is a hook that keeps a client which sees the whole hub from healing other tests' instances.
func (s *site) confineWrites(req *http.Request) int {
	if req.Method != http.MethodGet && !strings.Contains(req.URL.Path, "/namespaces/"+s.namespace+"/") {
		return http.StatusConflict
	}
	return 0
}

// shortPages is a hook that lets a few objects fill several pages.
func shortPages(req *http.Request) int {
	if query := req.URL.Query(); query.Has("limit") {
		query.Set("limit", "2")
		req.URL.RawQuery = query.Encode()
	}
	return 0
}
