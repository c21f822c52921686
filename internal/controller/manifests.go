package controller

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/framework/fixes/dispatchguard"
)

const (
	// DefaultName is the name of the printed objects.
	DefaultName = "spokeproof"
	// DefaultNamespace is the only namespace that the manifests create. Any other belongs to someone
	// else, and must not go with "kubectl delete -f".
	DefaultNamespace = "spokeproof-system"
	// kueueAccount is the ServiceAccount that Kueue's own set-up script makes on a spoke.
	kueueAccount = "multikueue-sa"
	// redHatKueueNamespace is where Red Hat's build of Kueue runs. Its guide makes that account in "default".
	redHatKueueNamespace = "openshift-kueue-operator"
)

// ManifestOptions describe one installation.
type ManifestOptions struct {
	Settings

	Name, Namespace string
	Image           string
	Replicas        int32
	// RBACOnly leaves out all but accounts and roles.
	RBACOnly bool
	// ClusterWideRBAC binds the tenant role in every namespace, kube-system too. With Namespaces there is no such role.
	ClusterWideRBAC bool

	// SpokeCredentials is a Secret with a kubeconfig under each spoke's name. Empty means Kueue's.
	SpokeCredentials string
	// KubeconfigSecrets narrows the right to read Kueue's Secrets to these.
	KubeconfigSecrets []string

	// Spoke is the name of the spoke's MultiKueueCluster. It decides which Secret grants apply.
	Spoke string
	// SpokeServiceAccount, as namespace/name, or SpokeUser is who the controller is on a spoke.
	SpokeServiceAccount, SpokeUser string
	// CheckSecrets are further namespaces in which the controller may see that a spoke has a Secret.
	CheckSecrets []string
}

// HubManifests returns the objects for the hub, in the order in which to apply them.
func HubManifests(opts ManifestOptions) ([]client.Object, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if opts.Image == "" && !opts.RBACOnly {
		return nil, errors.New("the Deployment needs an image: give --image, or --rbac-only")
	}
	opts.Installation = opts.Name
	objects, account := opts.account()
	objects = append(objects, roles(hubGrants(opts), opts, opts.Name, account)...)
	if opts.RBACOnly {
		return objects, nil
	}
	for _, f := range opts.enabled() {
		if f.hubObjects != nil {
			objects = append(objects, f.hubObjects(opts.Settings)...)
		}
	}
	return append(objects, deployment(opts)), nil
}

// SpokeManifests returns the objects for one spoke, in the order in which to apply them.
func SpokeManifests(opts ManifestOptions) ([]client.Object, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if !opts.UsesSpokes() {
		return nil, errors.New("every fix that needs anything on a spoke is off")
	}
	rules, err := spokeGrants(opts)
	if err != nil {
		return nil, err
	}
	var objects []client.Object
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: opts.KueueNamespace, Name: kueueAccount}
	var further []rbacv1.Subject
	switch {
	case opts.SpokeUser != "":
		subject = rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: opts.SpokeUser}
	case opts.SpokeServiceAccount != "":
		subject.Namespace, subject.Name, _ = strings.Cut(opts.SpokeServiceAccount, "/")
	case opts.SpokeCredentials != "":
		objects, subject = opts.account()
	case opts.KueueNamespace == redHatKueueNamespace:
		further = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceDefault, Name: kueueAccount}}
	}
	// The suffix lets one cluster be both the hub and a spoke.
	objects = append(objects, roles(rules, opts, opts.Name+"-spoke", append(further, subject)...)...)
	if !opts.RBACOnly && opts.Fixes.HasAny(PipelineDeps, DispatchGuard) {
		// The guard serves the check of pipelinedeps too, so turning it on needs no change to a queue that lists that.
		if !opts.Fixes.Has(PipelineDeps) {
			opts.ControllerName = dispatchguard.DefaultControllerName
		}
		objects = append(objects, &kueue.AdmissionCheck{
			TypeMeta:   metav1.TypeMeta{APIVersion: kueue.GroupVersion.String(), Kind: "AdmissionCheck"},
			ObjectMeta: opts.meta("", opts.Name),
			Spec:       kueue.AdmissionCheckSpec{ControllerName: opts.ControllerName},
		})
	}
	return objects, nil
}

// PrintManifests writes objects as a YAML stream.
func PrintManifests(out io.Writer, objects []client.Object) error {
	for _, object := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return err
		}
		delete(fields, "status")
		text, err := yaml.Marshal(fields)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

func (o ManifestOptions) validate() error {
	errs := []error{o.Validate()}
	for _, name := range append([]string{o.Name, o.Namespace}, o.CheckSecrets...) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			errs = append(errs, fmt.Errorf("%q is not a valid name: use at most 63 lower-case letters, digits and hyphens", name))
		}
	}
	if o.Replicas < 0 {
		errs = append(errs, fmt.Errorf("the number of replicas, %d, is negative", o.Replicas))
	}
	if o.SpokeUser != "" && o.SpokeServiceAccount != "" {
		errs = append(errs, errors.New("the controller is either a user or a ServiceAccount on a spoke, not both"))
	}
	if parts := strings.Split(o.SpokeServiceAccount, "/"); o.SpokeServiceAccount != "" && (len(parts) != 2 || slices.Contains(parts, "")) {
		errs = append(errs, fmt.Errorf("the ServiceAccount %q is not of the form NAMESPACE/NAME", o.SpokeServiceAccount))
	}
	return errors.Join(errs...)
}

// account returns our own ServiceAccount, after its namespace if that is ours too.
func (o ManifestOptions) account() ([]client.Object, rbacv1.Subject) {
	var objects []client.Object
	if o.Namespace == DefaultNamespace {
		objects = append(objects, &corev1.Namespace{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
			ObjectMeta: metav1.ObjectMeta{Name: o.Namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}},
		})
	}
	account := &corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: o.meta(o.Namespace, o.Name)}
	return append(objects, account), rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: o.Namespace, Name: o.Name}
}

func (o ManifestOptions) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: o.labels()}
}

func (o ManifestOptions) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/name": DefaultName, "app.kubernetes.io/instance": o.Name}
}
