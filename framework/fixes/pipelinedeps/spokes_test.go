package pipelinedeps_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/framework/fleet"
)

// door is a loopback proxy to a cluster that takes one bearer token, and can be made to hang.
type door struct {
	*httptest.Server
	token atomic.Value
	hang  atomic.Bool
	open  atomic.Int32
}

func (s *scene) door(to *fleet.Cluster) *door {
	s.t.Helper()
	target, err := url.Parse(to.Config.Host)
	s.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(to.Config)
	s.Expect(err).NotTo(HaveOccurred())

	d := &door{}
	d.token.Store("first")
	d.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		d.open.Add(1)
		defer d.open.Add(-1)
		switch {
		case d.hang.Load():
			<-req.Context().Done()
		case req.Header.Get("Authorization") != fmt.Sprint("Bearer ", d.token.Load()):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			req.Header.Del("Authorization")
			proxy.ServeHTTP(w, req)
		}
	}))
	d.EnableHTTP2, d.Config.ErrorLog = true, proxy.ErrorLog
	d.StartTLS()
	s.t.Cleanup(d.Close)
	return d
}

func (d *door) authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: d.Certificate().Raw})
}

func (d *door) secret(token string) string {
	return fmt.Sprintf(`
stringData:
  kubeconfig: |
    current-context: c
    contexts: [{name: c, context: {cluster: c, user: u}}]
    clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
    users: [{name: u, user: {token: %s}}]`, d.URL, base64.StdEncoding.EncodeToString(d.authority()), token)
}

func (s *scene) configOf(name string) (*rest.Config, error) {
	for _, spoke := range s.fleet.Spokes {
		if spoke.Name == name {
			return spoke.Config, nil
		}
	}
	return nil, fmt.Errorf("%s belongs to another test", name)
}

// through gives the fix credentials of its own, which reach the first spoke by way of a door.
func (s *scene) through(d *door) func(context.Context, string) (*rest.Config, error) {
	return func(_ context.Context, name string) (*rest.Config, error) {
		if name != s.spoke.Name {
			return s.configOf(name)
		}
		return &rest.Config{Host: d.URL, BearerToken: "first", TLSClientConfig: rest.TLSClientConfig{CAData: d.authority()}}, nil
	}
}

func TestASpokeJoinsRotatesItsCredentialsAndLeaves(t *testing.T) {
	s := newScene(t)
	d, name := s.door(s.spoke), s.namespace
	// With kubeconfigs in a namespace of its own, this fix reaches no other spoke, and no other fix this one.
	f := s.start(s.hub.Config, 1, pipelinedeps.Options{KueueNamespace: s.namespace, ProbeInterval: 300 * time.Millisecond})
	connected := func(want int) {
		t.Helper()
		s.Eventually(f.metric).WithArguments("spoke_connected", name+"-spoke").Should(BeEquivalentTo(want))
	}
	expectServed := func(check string) {
		t.Helper()
		id := "AdmissionCheck /" + name + check
		s.create(s.spoke, id, "spec: {controllerName: "+s.controllerName()+"}")
		s.Eventually(func() any { return field(s.get(s.spoke, id), "status", "conditions") }).Should(ConsistOf(HaveKeyWithValue("status", "True")))
	}
	s.Eventually(f.metric).WithArguments("spoke_connected", s.spoke.Name).Should(BeEquivalentTo(0))

	s.create(s.hub, "MultiKueueCluster /"+name+"-spoke", `spec: {clusterSource: {kubeConfig: {locationType: Secret, location: `+name+`}}}`)
	connected(0)
	s.create(s.hub, "Secret "+name, d.secret("first"))
	expectServed("-joined")
	connected(1)

	d.token.Store("second")
	connected(0)
	s.patch(s.hub, "Secret "+name, d.secret("second"))
	expectServed("-after-expiry")

	// New credentials are taken up while the old ones still work.
	moved := s.door(s.spoke)
	t.Cleanup(f.stop)
	s.patch(s.hub, "Secret "+name, moved.secret("first"))
	s.Eventually(d.open.Load).Should(BeZero())
	expectServed("-after-a-move")

	s.delete(s.hub, "MultiKueueCluster /"+name+"-spoke")
	connected(-1)
	s.Eventually(moved.open.Load).Should(BeZero())
}

func TestASpokeThatHangsDelaysNoOther(t *testing.T) {
	s := newScene(t)
	s.create(s.hub, "Task t", plainTask)
	d := s.door(s.spoke)
	// No probe comes to the rescue: the requests hang for as long as the test lasts.
	s.serve(pipelinedeps.Options{SpokeConfig: s.through(d), ProbeInterval: time.Hour})
	d.hang.Store(true)
	s.submit("run", usesTask)
	s.expect("run", reason("Succeeded"))
	s.Expect(s.winner("run")).To(BeIdenticalTo(s.other))
	s.Expect(s.get(s.spoke, "Task t")).To(BeNil())
}

func TestASlowSpokeIsNotTakenToLackAnObject(t *testing.T) {
	s := newScene(t)
	s.create(s.spoke, "Task t", plainTask)
	d := s.door(s.spoke)
	f := s.serve(pipelinedeps.Options{SpokeConfig: s.through(d), ProbeInterval: time.Hour})
	d.hang.Store(true)
	s.submit("run", usesTask)
	s.Eventually(s.workloads).WithArguments(s.other).Should(ConsistOf(HaveField("Status.AdmissionChecks",
		ConsistOf(saying("spoke-1 has not said whether it has it")))))

	f.stop()
	s.start(s.hub.Config, 1, pipelinedeps.Options{})
	s.expect("run", reason("Succeeded"))
}

func TestAnUnreachableSpokeIsNamedAndServedWhenItReturns(t *testing.T) {
	s := newScene(t)
	s.create(s.hub, "Secret login", labelled)
	d := s.door(s.spoke)
	f := s.serve(pipelinedeps.Options{SpokeConfig: s.through(d), ProbeInterval: 300 * time.Millisecond, Policy: s.secretsTo(s.spoke.Name)})
	d.token.Store("withdrawn")
	s.Eventually(f.metric).WithArguments("spoke_connected", s.spoke.Name).Should(BeEquivalentTo(0))

	s.submit("run", usesLogin)
	s.expect("run", reason(pipelinedeps.ReasonBlocked), saying("spoke-1: the pipelinedeps controller has no connection"), saying("spoke-2: Secret"))
	d.token.Store("first")
	s.expect("run", reason("Succeeded"))
	s.Expect(s.winner("run")).To(BeIdenticalTo(s.spoke))
}

func TestRunRefusesAHubThatItCannotUse(t *testing.T) {
	s := newScene(t)
	nobody := rest.CopyConfig(s.hub.Config)
	nobody.Impersonate.UserName = s.namespace
	s.Expect(pipelinedeps.Run(s.ctx, nobody, pipelinedeps.Options{})).To(MatchError(ContainSubstring(`cannot list resource "multikueueclusters"`)))
	s.Expect(pipelinedeps.Run(s.ctx, s.hub.Config, pipelinedeps.Options{Namespaces: []string{""}})).To(MatchError(ContainSubstring("not the name of a namespace")))
}
