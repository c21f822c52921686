// Package lane gives one test its own way through MultiKueue: a namespace with a queue on each cluster and, where it
// may, its own connections to the spokes. What a test does to its lane disturbs no other, so many run at once.
//
// A test reads as a list of steps. Once one of them cannot be completed, or has seen a promise broken, the later
// ones do nothing, and [Lane.Verdict] tells what ended the test.
package lane

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/multikueue"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/link"
	"github.com/spokeproof/spokeproof/internal/tenant"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// Lane is one test's share of a hub and its spokes.
type Lane struct {
	Env *scenario.Env
	Hub *Site
	// A and B are the first two of the Spokes. B is nil if there is only one.
	A, B   *Site
	Spokes []*Site
	// Job is what Submit sends. A test may change it first.
	Job *batchv1.Job
	// Run is what SubmitRun sends, in a test that needs PipelineRuns. It ends by itself.
	Run *tektonv1.PipelineRun
	// Extra is an object that a test has declared, and creates or reads itself.
	Extra client.Object
	// Kueue is the configuration of the hub's Kueue. It is zero if that could not be read.
	Kueue upstream.MultiKueueSettings
	// Config and Check dispatch through the lane's links. They are nil if it has none.
	Config *kueue.MultiKueueConfig
	Check  *kueue.AdmissionCheck

	options        Options
	kueueNamespace string
	relayAddress   string
	// setUp are the objects that Open creates.
	setUp       []client.Object
	sharedQueue *multikueue.Queue
	// lifetime is that of the watches.
	lifetime context.Context
	stop     context.CancelFunc

	mu sync.Mutex
	// subject is the object that was last submitted, and mark the label of its pods.
	subject      types.UID
	workloadName string
	mark         string
	submissions  int
	triggers     map[*trigger]bool
	began        time.Time
	lastChange   time.Time
	timeline     []Event
	intercept    Interceptor
	// ended is closed when err or broken is set.
	ended        chan struct{}
	err          error
	broken, kept string
}

// Site is one cluster's part of a lane.
type Site struct {
	*fleet.Cluster
	// Queue is nil if the lane uses a ClusterQueue of the user's.
	Queue *kueue.ClusterQueue
	// Connection leads the hub to this spoke through the Link. Both are nil if the lane has no links.
	Connection *kueue.MultiKueueCluster
	Link       *link.Link

	lane *Lane
	// connectionName may be read at any time. The Connection's own name is written again when that is created.
	connectionName string
	secret         *corev1.Secret
	// manual is the check that the test answers itself, if any.
	manual    *kueue.AdmissionCheck
	preemptor client.Object
	// open is true while the Queue has quota.
	open atomic.Bool

	// The rest is guarded by the lane's lock.
	objects map[objectKey]client.Object
	// pods holds every pod that was seen, in its last state.
	pods    map[types.UID]*corev1.Pod
	filters []*filter
	reads   int
	cutAt   time.Time
}

// Sites returns the hub, then the spokes.
func (l *Lane) Sites() []*Site { return append([]*Site{l.Hub}, l.Spokes...) }

// Plan declares a lane's objects, and writes nothing. Its error is a [Missing] if the clusters cannot give what is needed.
func Plan(ctx context.Context, env *scenario.Env, options Options) (*Lane, error) {
	l := &Lane{Env: env, options: options, triggers: map[*trigger]bool{}, ended: make(chan struct{}), began: time.Now()}
	newSite := func(cluster *fleet.Cluster) *Site {
		return &Site{Cluster: cluster, lane: l, objects: map[objectKey]client.Object{}, pods: map[types.UID]*corev1.Pod{}}
	}
	l.Hub = newSite(env.Hub)
	for _, spoke := range env.Spokes {
		l.Spokes = append(l.Spokes, newSite(spoke))
	}
	if err := l.checkNeeds(ctx); err != nil {
		return nil, err
	}
	if l.A = l.Spokes[0]; len(l.Spokes) > 1 {
		l.B = l.Spokes[1]
	}
	l.Job = l.NewJob()
	if options.Needs&PipelineRuns == 0 {
		env.Add(env.Hub, l.Job)
	} else {
		l.Run = multikueue.AddRun(env, env.Hub, multikueue.NewRun(env, Name))
	}
	if env.Fleet != nil || options.ownsQueues() {
		l.planQueues()
		return l, nil
	}
	var err error
	l.sharedQueue, err = multikueue.AddQueue(ctx, env, env.Name, env.Clusters()...)
	return l, err
}

// Add declares objects that Open creates.
func (l *Lane) Add(site *Site, objects ...client.Object) {
	l.Env.Add(site.Cluster, objects...)
	l.setUp = append(l.setUp, objects...)
}

// Open creates the lane in its namespace, which must exist, and waits until each cluster can take work through it.
// The lane is closed with the Env's cleanup.
func (l *Lane) Open(ctx context.Context) error {
	l.lifetime, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.restartTimeline()
	// The cleanup goes backwards, and queues can go only once they are empty.
	defer l.Env.Defer(l.Close)
	if err := errors.Join(l.openLinks(ctx), l.observe(ctx, l.lifetime)); err != nil {
		return err
	}
	if err := l.Env.Create(ctx, l.setUp...); err != nil {
		return err
	}
	if l.sharedQueue != nil {
		return l.sharedQueue.Create(ctx)
	}
	for _, site := range l.Sites() {
		if err := site.activateManualCheck(ctx); err != nil {
			return err
		}
	}
	l.AwaitConnected(ctx, l.SpokesWhere(func(s *Site) bool { return s.Link != nil })...)
	if err := l.Err(); err != nil {
		return err
	}
	for _, site := range l.Sites() {
		if err := tenant.WaitQueue(ctx, site.Cluster, client.ObjectKey{Namespace: l.Env.Name, Name: l.Env.Name}, l.Env.Timeout); err != nil {
			return err
		}
	}
	l.restartTimeline()
	return nil
}

// Err returns why a step could not be completed, or nil.
func (l *Lane) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Ended reports whether later steps would do nothing.
func (l *Lane) Ended() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err != nil || l.broken != ""
}

// Verdict is Affected if a promise was broken. It is NotAffected only if the steps were completed and saw one kept.
func (l *Lane) Verdict() (scenario.Verdict, string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.broken != "":
		return scenario.Affected, l.broken
	case l.err != nil:
		return scenario.Inconclusive, l.err.Error()
	case l.kept == "":
		return scenario.Inconclusive, "the steps expected nothing"
	}
	return scenario.NotAffected, l.kept
}

// Abort ends the test with no verdict, unless err is nil.
func (l *Lane) Abort(err error) {
	if err != nil {
		l.end(err, "")
	}
}

// Fail ends the test with a symptom.
func (l *Lane) Fail(format string, args ...any) {
	l.end(nil, fmt.Sprintf(format, args...)+" ("+l.State()+")")
}

func (l *Lane) end(err error, broken string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil && l.broken == "" {
		l.err, l.broken = err, broken
		close(l.ended)
	}
}
