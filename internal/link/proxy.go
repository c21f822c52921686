package link

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
)

// Request is one request for a resource.
type Request struct {
	// Verb is as in RBAC, and Resource is a plural such as "jobs".
	Verb, Resource string
	// FromKueue is false for a request of one of our fixes.
	FromKueue bool
}

// Hooks see each request for a resource, and hold it for as long as they take. Either may be nil.
type Hooks struct {
	// Before runs before the spoke gets the request. An error refuses it as Forbidden.
	Before func(context.Context, Request) error
	// After runs once the spoke has accepted the request, and before the client hears so.
	After func(context.Context, Request)
}

type proxy struct {
	namespace, token string
	hooks            Hooks
	forward          httputil.ReverseProxy
}

var requestInfo = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func newProxy(spoke *rest.Config, namespace, token string, hooks Hooks) (*proxy, error) {
	target, _, err := rest.DefaultServerUrlFor(spoke)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(spoke)
	return &proxy{namespace: namespace, token: token, hooks: hooks, forward: httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// Anything else, such as a header that asks to impersonate, would be sent under the spoke's credentials.
			r.Out.Header = http.Header{}
			for _, name := range []string{"Accept", "Content-Type", "User-Agent"} {
				r.Out.Header[name] = r.In.Header[name]
			}
		},
	}}, err
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+p.token)) != 1 {
		refuse(w, apierrors.NewUnauthorized("this is not the link's token"))
		return
	}
	info, err := requestInfo.NewRequestInfo(r)
	if err == nil {
		err = p.confine(r, info)
	}
	seen := Request{Verb: info.Verb, Resource: info.Resource, FromKueue: !strings.HasPrefix(r.UserAgent(), "spokeproof")}
	if err == nil && info.IsResourceRequest && p.hooks.Before != nil {
		err = p.hooks.Before(r.Context(), seen)
	}
	if err != nil {
		refuse(w, apierrors.NewForbidden(schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}, info.Name, err))
		return
	}
	forward := p.forward
	forward.ModifyResponse = func(response *http.Response) error {
		if info.IsResourceRequest && p.hooks.After != nil && response.StatusCode < http.StatusBadRequest {
			p.hooks.After(r.Context(), seen)
		}
		return nil
	}
	forward.ServeHTTP(w, r)
}

// served are the resources that MultiKueue and the dispatch guard use in a test.
var served = sets.New("workloads", "jobs", "pipelineruns", "admissionchecks")

// confine refuses what reaches past the namespace, and narrows a request for all namespaces to it. Kueue watches
// and collects every copy that has its hub's label, so one test's link would otherwise act on another's objects.
func (p *proxy) confine(r *http.Request, info *request.RequestInfo) error {
	switch {
	case path.Clean(r.URL.Path) != r.URL.Path:
	case !info.IsResourceRequest:
		if r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/api") {
			return nil
		}
	case !served.Has(info.Resource):
	case info.Namespace == p.namespace:
		return nil
	case info.Resource == "admissionchecks":
		if r.Method == http.MethodGet || info.Subresource == "status" && strings.HasPrefix(info.Name, p.namespace) {
			return nil
		}
	case info.Namespace == "" && r.Method == http.MethodGet:
		r.URL.Path, r.URL.RawPath = path.Join("/", info.APIPrefix, info.APIGroup, info.APIVersion, "namespaces", p.namespace, info.Resource), ""
		return nil
	}
	return errors.New("this link leads only to the queued work of namespace " + p.namespace)
}

func refuse(w http.ResponseWriter, refusal *apierrors.StatusError) {
	status := refusal.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // A client that has gone needs no answer.
}
