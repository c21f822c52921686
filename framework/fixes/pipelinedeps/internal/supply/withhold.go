package supply

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/spokeproof/spokeproof/framework/internal/closure"
)

// SecretLabel is documented in package pipelinedeps.
const SecretLabel = "spokeproof.dev/copy-to-spokes"

const perCluster = "each cluster has its own"

// whyDisallowed explains a refusal by the admin's policy.
func whyDisallowed(ref closure.Ref) string {
	switch ref.Kind {
	case closure.Secret:
		return "the policy does not let this namespace's Secrets go to this spoke"
	case closure.Claim:
		return "the policy demands an existing claim"
	case closure.ConfigMap:
		return perCluster
	default:
		return "the policy does not list it for copying"
	}
}

// whyPinned says why an object must stay on the hub although the policy allows its kind and name.
func whyPinned(ref closure.Ref, object *unstructured.Unstructured) string {
	switch {
	case ref.Kind == closure.Secret && holdsToken(object):
		return "a service-account token never leaves the hub"
	case ref.Kind == closure.Secret && object.GetLabels()[SecretLabel] != "true":
		return "the hub's Secret lacks the label " + SecretLabel + "=true"
	case ref.Kind == closure.ConfigMap && isCABundle(object), ref.Kind == closure.ServiceAccount && ref.Name == "default":
		return perCluster
	}
	return ""
}

// holdsToken also knows the pull Secrets in which OpenShift wraps a ServiceAccount's token.
func holdsToken(secret *unstructured.Unstructured) bool {
	kind, _, _ := unstructured.NestedString(secret.Object, "type")
	annotations := secret.GetAnnotations()
	return kind == string(corev1.SecretTypeServiceAccountToken) ||
		annotations[corev1.ServiceAccountNameKey] != "" ||
		annotations["openshift.io/internal-registry-auth-token.service-account"] != ""
}

func isCABundle(configMap *unstructured.Unstructured) bool {
	return slices.Contains([]string{"kube-root-ca.crt", "openshift-service-ca.crt"}, configMap.GetName()) ||
		configMap.GetLabels()["config.openshift.io/inject-trusted-cabundle"] == "true" ||
		configMap.GetAnnotations()["service.beta.openshift.io/inject-cabundle"] == "true"
}

// redact keeps only the status of an error about a Secret. The text may come from an admission
// webhook or a decoder, and either may quote the data.
func redact(ref closure.Ref, err error) error {
	if ref.Kind != closure.Secret {
		return err
	}
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return fmt.Errorf("the server answered %d %s", status.Status().Code, apierrors.ReasonForError(err))
	}
	return errors.New("the request failed")
}
