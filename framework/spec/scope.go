package spec

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/internal/evidence"
	"github.com/spokeproof/spokeproof/framework/internal/supervisor"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// Scope is one spec's share of the fleet. What a spec makes through it is removed afterwards,
// and is saved as evidence first if the spec failed.
type Scope struct {
	// Name is a DNS label that is unique on the fleet. An object belongs to the scope if it mentions
	// the name anywhere, so put it in the name of each namespace and cluster-scoped object.
	Name   string
	Fleet  *fleet.Fleet
	Hub    *Cluster
	Spokes []*Cluster

	timeline *evidence.Timeline
	// checked is how many changes imagesArePulled has read.
	checked int
}

// NewScope returns a scope that lasts until the current spec ends.
func NewScope(context.Context) *Scope {
	ginkgo.GinkgoHelper()
	s := &Scope{Name: "sp-" + rand.String(6), Fleet: suite.Current().Fleet}
	var err error
	s.timeline, err = evidence.OpenTimeline(supervisor.Dir(s.Fleet.Dir()).Timeline(), s.Name)
	gomega.Expect(err).To(gomega.Succeed())
	s.Hub = &Cluster{Cluster: s.Fleet.Hub, timeline: s.timeline}
	for _, spoke := range s.Fleet.Spokes {
		s.Spokes = append(s.Spokes, &Cluster{Cluster: spoke, timeline: s.timeline})
	}
	suite.Guard(s.imagesArePulled)
	ginkgo.DeferOnFailure(s.saveEvidence, ginkgo.NodeTimeout(evidenceTimeout))
	return s
}

// Clusters returns the hub, then the spokes.
func (s *Scope) Clusters() []*Cluster { return append([]*Cluster{s.Hub}, s.Spokes...) }

// Namespace creates a namespace on the given clusters, and returns its name.
func (s *Scope) Namespace(ctx context.Context, name string, clusters ...*Cluster) string {
	ginkgo.GinkgoHelper()
	s.Follow(name)
	for _, cluster := range clusters {
		cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return name
}

// Follow adds a namespace that is not named after the scope to its history and evidence.
func (s *Scope) Follow(namespace string) { s.timeline.Follow(namespace) }
