package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
)

var (
	errDown = errors.New("injected fault: the fix has been stopped")
	errCut  = errors.New("injected fault: the link is cut")
	errLost = errors.New("injected fault: the reply was lost")

	requests = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
)

// request is a kind of request. It leaves out names, which differ from one run of a scenario to the next.
type request struct {
	verb, resource, cluster string
	write                   bool
}

type transport struct {
	*Injector
	cluster string
	next    http.RoundTripper
}

// WrappedRoundTripper lets client-go close the idle connections beneath.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	info, err := requests.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	kind := request{
		verb: info.Verb, resource: path.Join(info.Resource, info.Subresource), cluster: t.cluster,
		// An access review is posted, but stores nothing.
		write: req.Method != http.MethodGet && !req.URL.Query().Has("dryRun") && info.APIGroup != "authorization.k8s.io",
	}
	link := t.link(t.cluster)
	if link.ctx.Err() != nil {
		return nil, errCut
	}
	if refuse, err := t.before(kind); err != nil {
		return nil, err
	} else if refuse {
		return refusal(req, t.status)
	}

	ctx, cancel := context.WithCancel(req.Context())
	release := context.AfterFunc(link.ctx, cancel)
	end := func() { release(); cancel() }
	response, err := t.next.RoundTrip(req.WithContext(ctx))
	if err == nil && kind.write && response.StatusCode < http.StatusMultipleChoices {
		if err = t.after(kind); err != nil {
			_ = response.Body.Close()
		}
	}
	if err != nil {
		end()
		return nil, err
	}
	reply := &body{Reader: response.Body, source: response.Body, end: end}
	if info.Verb == "watch" && t.lag > 0 {
		reply.Reader = delayed(ctx, response.Body, t.lag)
	}
	response.Body = reply
	return response, nil
}

// before decides whether a request is sent.
func (in *Injector) before(kind request) (refuse bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.at(write{kind, in.applied[kind] + 1}, stoppedBefore) {
		in.stopFix()
	}
	if in.down {
		return false, errDown
	}
	if in.status == 0 || kind.resource == "" || in.refused[kind] || in.status == http.StatusConflict && !kind.write {
		return false, nil
	}
	in.refused[kind], in.triggered, in.triggeredThisRun = true, true, true
	return true, nil
}

// after notes a write that the server has applied, and decides whether its reply arrives.
func (in *Injector) after(kind request) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.applied[kind]++
	w := write{kind, in.applied[kind]}
	if !in.waited {
		in.writes = append(in.writes, w)
	}
	switch {
	case in.at(w, stoppedAfter):
		in.stopFix()
	case in.at(w, replyLost):
		in.triggered, in.triggeredThisRun = true, true
		return errLost
	}
	return nil
}

func (in *Injector) at(w write, crash crashKind) bool {
	return !in.triggered && in.point != nil && *in.point == point{At: w, Do: crash}
}

func (in *Injector) stopFix() {
	in.triggered, in.down = true, true
	if in.stop != nil {
		in.stop()
	}
}

// refusal has no Retry-After, or client-go would hide it from the fix.
func refusal(req *http.Request, code int) (*http.Response, error) {
	status := apierrors.NewGenericServerResponse(code, http.MethodPut, schema.GroupResource{}, "", "injected fault", 0, false).Status()
	status.APIVersion, status.Kind, status.Message = "v1", "Status", "injected fault: "+http.StatusText(code)
	text, err := json.Marshal(status)
	return &http.Response{
		StatusCode: code, Request: req, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(text)),
	}, err
}
