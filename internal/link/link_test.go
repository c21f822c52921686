package link_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/internal/link"
)

const kueue = "/apis/kueue.x-k8s.io/v1beta2"

// open returns a link to a server that answers with what it was asked, and never ends a watch.
func open(t *testing.T, hooks link.Hooks) *link.Link {
	t.Helper()
	spoke := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization")+r.Header.Get("Impersonate-User")+" "+r.URL.RequestURI())
		if r.URL.Query().Has("watch") {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	}))
	t.Cleanup(spoke.Close)
	l, err := link.Open(t.Context(), "127.0.0.1", &rest.Config{Host: spoke.URL, BearerToken: "admin"}, "team", hooks)
	NewWithT(t).Expect(err).To(Succeed())
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func send(t *testing.T, config *rest.Config, method, path string) (*http.Response, error) {
	t.Helper()
	client, err := rest.HTTPClientFor(config)
	NewWithT(t).Expect(err).To(Succeed())
	request, err := http.NewRequestWithContext(t.Context(), method, config.Host+path, nil)
	NewWithT(t).Expect(err).To(Succeed())
	request.Header.Set("Impersonate-User", "somebody")
	return client.Do(request)
}

func answer(t *testing.T, config *rest.Config, method, path string) string {
	t.Helper()
	response, err := send(t, config, method, path)
	NewWithT(t).Expect(err).To(Succeed())
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.Status
	}
	body, err := io.ReadAll(response.Body)
	NewWithT(t).Expect(err).To(Succeed())
	return string(body)
}

func TestALinkLeadsOnlyToTheQueuedWorkOfItsNamespace(t *testing.T) {
	g, l := NewWithT(t), open(t, link.Hooks{})
	const forbidden = "403 Forbidden"
	for _, c := range []struct{ method, path, want string }{
		{"GET", "/apis", "Bearer admin /apis"},
		{"POST", "/apis/batch/v1/namespaces/team/jobs", "Bearer admin /apis/batch/v1/namespaces/team/jobs"},
		{"GET", kueue + "/workloads?labelSelector=a", "Bearer admin " + kueue + "/namespaces/team/workloads?labelSelector=a"},
		{"PATCH", kueue + "/admissionchecks/team-guard/status", "Bearer admin " + kueue + "/admissionchecks/team-guard/status"},
		{"PATCH", kueue + "/admissionchecks/other/status", forbidden},
		{"DELETE", kueue + "/admissionchecks/team-guard", forbidden},
		{"DELETE", kueue + "/workloads", forbidden},
		{"GET", kueue + "/namespaces/other/workloads", forbidden},
		{"GET", kueue + "/namespaces/team/workloads/../../other/workloads", forbidden},
		{"GET", "/api/v1/namespaces/team/secrets", forbidden},
		{"GET", "/metrics", forbidden},
	} {
		g.Expect(answer(t, l.Config, c.method, c.path)).To(Equal(c.want), "%s %s", c.method, c.path)
	}
	stranger := rest.CopyConfig(l.Config)
	stranger.BearerToken = "admin"
	g.Expect(answer(t, stranger, "GET", "/apis")).To(Equal("401 Unauthorized"))
}

func TestACutEndsWatchesAndRefusesConnectionsUntilItIsRestored(t *testing.T) {
	g, l := NewWithT(t), open(t, link.Hooks{})
	watch, err := send(t, l.Config, "GET", kueue+"/workloads?watch=true")
	g.Expect(err).To(Succeed())
	defer watch.Body.Close()
	l.Cut()
	_, err = io.ReadAll(watch.Body)
	g.Expect(err).To(MatchError(io.ErrUnexpectedEOF))
	g.Expect(send(t, l.Config, "GET", "/apis")).Error().To(MatchError(ContainSubstring("tls: internal error"))) //nolint:bodyclose // There is no response.

	fix := rest.CopyConfig(l.Config)
	fix.ServerName = link.FixServerName
	g.Expect(send(t, fix, "GET", "/apis")).Error().To(HaveOccurred()) //nolint:bodyclose // There is no response.
	g.Expect(l.Refused()).To(Equal(1))
	l.Restore()
	g.Expect(answer(t, fix, "GET", "/apis")).To(Equal("Bearer admin /apis"))
}

func TestHooksSeeEachRequestAndMayRefuseIt(t *testing.T) {
	var (
		mu       sync.Mutex
		accepted []link.Request
	)
	g, l := NewWithT(t), open(t, link.Hooks{
		Before: func(_ context.Context, r link.Request) error {
			return map[string]error{"delete": errors.New("no")}[r.Verb]
		},
		After: func(_ context.Context, r link.Request) {
			mu.Lock()
			defer mu.Unlock()
			accepted = append(accepted, r)
		},
	})
	g.Expect(answer(t, l.Config, "DELETE", kueue+"/namespaces/team/workloads/w")).To(Equal("403 Forbidden"))
	answer(t, l.Config, "POST", kueue+"/namespaces/team/workloads")
	mu.Lock()
	defer mu.Unlock()
	g.Expect(accepted).To(Equal([]link.Request{{Verb: "create", Resource: "workloads", FromKueue: true}}))
}
