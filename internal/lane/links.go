package lane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/link"
)

// An Interceptor sees each request through a lane's links, before the spoke does and after the spoke has accepted it.
// The request is held for as long as it takes.
type Interceptor func(ctx context.Context, spoke *Site, request link.Request, after bool)

// A filter refuses the requests that it matches or, if it hangs, holds them until it is lifted.
type filter struct {
	matches func(link.Request) bool
	hangs   bool
	lifted  chan struct{}
}

func (l *Lane) openLinks(ctx context.Context) (err error) {
	for _, spoke := range l.Spokes {
		if spoke.Connection == nil {
			continue
		}
		hooks := link.Hooks{Before: spoke.before, After: func(ctx context.Context, request link.Request) { spoke.intercepted(ctx, request, true) }}
		if spoke.Link, err = link.Open(ctx, l.relayAddress, spoke.Config, l.Env.Name, hooks); err != nil {
			return fmt.Errorf("opening a link to %s: %w", spoke.Name, err)
		}
		kubeconfig, err := spoke.kubeconfig(nil)
		if err != nil {
			return err
		}
		spoke.secret.Data = map[string][]byte{kueue.MultiKueueConfigSecretKey: kubeconfig}
	}
	return nil
}

func (s *Site) before(ctx context.Context, request link.Request) error {
	s.intercepted(ctx, request, false)
	s.lane.mu.Lock()
	filters := slices.Clone(s.filters)
	if request == (link.Request{Verb: "get", Resource: "workloads", FromKueue: true}) {
		s.reads++
	}
	s.lane.mu.Unlock()
	filters = slices.DeleteFunc(filters, func(f *filter) bool { return !f.matches(request) })
	s.lane.fire()
	for _, f := range filters {
		if !f.hangs {
			return errors.New("the test refuses it")
		}
		select {
		case <-f.lifted:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (s *Site) intercepted(ctx context.Context, request link.Request, after bool) {
	s.lane.mu.Lock()
	intercept := s.lane.intercept
	s.lane.mu.Unlock()
	if intercept != nil {
		intercept(ctx, s, request, after)
	}
}

// Intercept sets the lane's one interceptor.
func (l *Lane) Intercept(intercept Interceptor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.intercept = intercept
}

// Refuse has the spoke's link answer Forbidden to some requests, until lift is called.
func (s *Site) Refuse(matches func(link.Request) bool) (lift func()) {
	return s.addFilter(matches, false)
}

// Hang has the spoke's link give no answer to some requests, until lift is called.
func (s *Site) Hang(matches func(link.Request) bool) (lift func()) { return s.addFilter(matches, true) }

func (s *Site) addFilter(matches func(link.Request) bool, hangs bool) (lift func()) {
	f := &filter{matches, hangs, make(chan struct{})}
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	s.filters = append(s.filters, f)
	return func() {
		s.lane.mu.Lock()
		defer s.lane.mu.Unlock()
		if i := slices.Index(s.filters, f); i >= 0 {
			s.filters = slices.Delete(s.filters, i, i+1)
			close(f.lifted)
		}
	}
}

// Reads returns how often Kueue has read a Workload through the spoke's link. It does so once in each pass.
func (s *Site) Reads() int {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	return s.reads
}

// WasCut reports whether the hub has at any time been kept from the spoke.
func (s *Site) WasCut() bool {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	return !s.cutAt.IsZero()
}

// LostFor reports whether the latest cut began at least that long ago.
func (s *Site) LostFor(d time.Duration) bool {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	return !s.cutAt.IsZero() && time.Since(s.cutAt) >= d
}

// CutBriefly cuts the link to a spoke for as long as something takes. If the hub had the time to give up on the spoke,
// the test has no verdict.
func (l *Lane) CutBriefly(ctx context.Context, spoke *Site, meanwhile func()) {
	l.Cut(ctx, spoke)
	meanwhile()
	if l.Restore(ctx, spoke); spoke.LostFor(l.WorkerLostTimeout()) {
		l.Abort(fmt.Errorf("the cut lasted longer than the workerLostTimeout of %s: the clusters are too slow for this test", l.WorkerLostTimeout()))
	}
}

// Cut cuts the links to spokes, and waits until the hub says so.
func (l *Lane) Cut(ctx context.Context, spokes ...*Site) {
	for _, spoke := range spokes {
		l.Do("cut the link to "+spoke.Name, func() error {
			spoke.markCut()
			spoke.Link.Cut()
			return nil
		})
	}
	for _, spoke := range spokes {
		l.Await(ctx, "the hub to notice that "+spoke.Name+" is cut off", spoke.Disconnected)
	}
}

func (s *Site) markCut() {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	s.cutAt = time.Now()
}

// Restore mends the links to spokes, and waits until the hub is connected. Kueue would try again only after a backoff
// of up to five minutes, but does so at once for a kubeconfig whose text has changed.
func (l *Lane) Restore(ctx context.Context, spokes ...*Site) {
	for _, spoke := range spokes {
		l.Do("restore the link to "+spoke.Name, func() error {
			spoke.Link.Restore()
			return spoke.writeKubeconfig(ctx, nil)
		})
	}
	l.AwaitConnected(ctx, spokes...)
}

// AwaitConnected waits until the hub says that it reaches some spokes.
func (l *Lane) AwaitConnected(ctx context.Context, spokes ...*Site) {
	for _, spoke := range spokes {
		l.Await(ctx, "the hub to connect to "+spoke.Name+" through "+spoke.Link.Config.Host, spoke.Connected)
	}
}

// SetKubeconfig rewrites the Secret through which the hub reaches a spoke. With no change, it is a working one.
func (l *Lane) SetKubeconfig(ctx context.Context, spoke *Site, what string, change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
	l.Do(what, func() error {
		spoke.markCut()
		return spoke.writeKubeconfig(ctx, change)
	})
}

func (s *Site) writeKubeconfig(ctx context.Context, change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) error {
	kubeconfig, err := s.kubeconfig(change)
	if err != nil {
		return err
	}
	return update(ctx, s.lane.Hub, s.secret, false, func(secret *corev1.Secret) { secret.Data[kueue.MultiKueueConfigSecretKey] = kubeconfig })
}

// kubeconfig never gives the same text twice.
func (s *Site) kubeconfig(change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) ([]byte, error) {
	const name = "spoke"
	text, err := kube.Kubeconfig(kube.Context{Name: name, Config: s.Link.Config})
	if err == nil && change != nil {
		var config *clientcmdapi.Config
		if config, err = clientcmd.Load(text); err == nil {
			change(config.Clusters[name], config.AuthInfos[name])
			text, err = clientcmd.Write(*config)
		}
	}
	return fmt.Appendf(text, "# %s\n", time.Now().Format(time.RFC3339Nano)), err
}

// TouchConnection annotates a spoke's MultiKueueCluster, which has Kueue look at it again.
func (l *Lane) TouchConnection(ctx context.Context, spoke *Site) {
	l.Do("annotate the MultiKueueCluster of "+spoke.Name, func() error {
		return annotate(ctx, l.Hub, &kueue.MultiKueueCluster{}, spoke.connectionName, touchedAnnotation, time.Now().Format(time.RFC3339Nano))
	})
}
