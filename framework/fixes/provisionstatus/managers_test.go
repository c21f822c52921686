package provisionstatus_test

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/fixes/provisionstatus"
	standin "github.com/spokeproof/spokeproof/framework/standins/siteconfig"
)

// running is a started manager.
type running struct {
	stop func()

	mu   sync.Mutex
	logs []string
}

func (r *running) Logs() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.logs)
}

func (s *site) manage(hub *rest.Config, scheme *runtime.Scheme, setup func(manager.Manager) error) *running {
	s.t.Helper()
	r := &running{}
	mgr, err := manager.New(hub, manager.Options{
		Scheme:     scheme,
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{s.namespace: {}}},
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Logger: funcr.New(func(_, line string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.logs = append(r.logs, line)
		}, funcr.Options{Verbosity: 1}),
	})
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(setup(mgr)).To(Succeed())

	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan error, 1)
	go func() { done <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		s.Expect(<-done).To(Succeed())
	})
	s.t.Cleanup(r.stop)
	return r
}

// startOperator starts the unmodified operator.
func (s *site) startOperator() (operator *standin.Operator) {
	s.t.Helper()
	s.create(&corev1.Secret{ObjectMeta: s.meta("pull")})
	s.manage(s.hub.Config, s.hub.Client.Scheme(), func(mgr manager.Manager) (err error) {
		operator, err = standin.AddOperator(mgr, standin.Options{})
		return err
	})
	return operator
}

// staleInstance has the operator spend the deployments' events, and then render the ClusterInstance "site".
func (s *site) staleInstance(operator *standin.Operator, deployments ...*hive.ClusterDeployment) *siteconfig.ClusterInstance {
	s.t.Helper()
	for _, deployment := range deployments {
		s.Expect(operator.Settle(s.t.Context(), deployment)).To(Succeed())
	}
	instance := s.instance("site")
	s.Eventually(func() int64 { s.refresh(instance); return instance.Status.ObservedGeneration }).ShouldNot(BeZero())
	s.Expect(operator.Settle(s.t.Context(), instance)).To(Succeed())
	s.Expect(s.provisioned(instance)).To(Equal(nothing))
	return instance
}

// healer is a running healer.
type healer struct {
	*running
	*wire
	name string
}

// startHealer runs a healer under exactly HealerRules, in a manager whose scheme is empty and must stay so.
// Unless opts says otherwise, it has no grace period.
func (s *site) startHealer(w *wire, opts provisionstatus.HealerOptions) healer {
	s.t.Helper()
	opts.Name, opts.Namespaces = "healer-"+rand.String(8), []string{s.namespace}
	if opts.GracePeriod == 0 {
		opts.GracePeriod = -1
	}
	scheme := runtime.NewScheme()
	r := s.manage(w.attach(s.restricted(provisionstatus.HealerRules())), scheme, func(mgr manager.Manager) error {
		return provisionstatus.AddHealer(mgr, opts)
	})
	s.Expect(scheme.AllKnownTypes()).To(BeEmpty())
	return healer{r, w, opts.Name}
}

// restricted returns the config of a new user who has only these rules, in this namespace.
func (s *site) restricted(rules []rbacv1.PolicyRule) *rest.Config {
	s.t.Helper()
	user := "user-" + rand.String(8)
	s.create(&rbacv1.Role{ObjectMeta: s.meta(user), Rules: rules})
	s.create(&rbacv1.RoleBinding{
		ObjectMeta: s.meta(user),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: user},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})
	return s.impersonate(user, s.namespace, rules[0])
}

// impersonate waits until the authorizer has seen the binding that grants the rule.
func (s *site) impersonate(user, namespace string, rule rbacv1.PolicyRule) *rest.Config {
	s.t.Helper()
	s.Eventually(func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0],
			},
		}}
		err := s.hub.Client.Create(s.t.Context(), review)
		return review.Status.Allowed, err
	}).Should(BeTrue())
	hub := rest.CopyConfig(s.hub.Config)
	hub.Impersonate.UserName = user
	return hub
}

func (s *site) clientThrough(w *wire) client.Client {
	s.t.Helper()
	c, err := client.New(w.attach(s.hub.Config), client.Options{Scheme: runtime.NewScheme(), Mapper: s.hub.Client.RESTMapper()})
	s.Expect(err).NotTo(HaveOccurred())
	return c
}
