package conform

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/fleet"
)

// The server never answers a list, and sends the watch its event once a later list has been given up on.
func TestAWatchOutlastsTheLimitOnARequest(t *testing.T) {
	g, listEnded := NewWithT(t), make(chan struct{})
	discovery := map[string]string{"/api": `{"versions": ["v1"]}`, "/apis": `{}`, "/api/v1": `{"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod"}]}`}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch answer, found := discovery[r.URL.Path]; {
		case found:
			_, _ = io.WriteString(w, answer)
		case r.URL.Query().Has("watch"):
			_ = http.NewResponseController(w).Flush()
			<-listEnded
			_, _ = io.WriteString(w, `{"type": "ADDED", "object": {"apiVersion": "v1", "kind": "Pod"}}`)
		default:
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	cluster := &fleet.Cluster{Config: &rest.Config{Host: server.URL, Timeout: 2 * time.Second}}
	g.Expect(connect(cluster)).To(Succeed())

	pods, err := cluster.Client.Watch(t.Context(), &corev1.PodList{})
	g.Expect(err).To(Succeed())
	defer pods.Stop()
	err = cluster.Client.List(t.Context(), &corev1.PodList{})
	close(listEnded)
	g.Expect(err).To(MatchError(Or(ContainSubstring("Timeout"), ContainSubstring("deadline exceeded"))))
	g.Expect(<-pods.ResultChan()).To(HaveField("Type", watch.Added))
}
