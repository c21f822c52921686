package conform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/fixtures"
	"github.com/spokeproof/spokeproof/framework/apis/hive"
	"github.com/spokeproof/spokeproof/framework/apis/siteconfig"
	"github.com/spokeproof/spokeproof/framework/fleet"
	standin "github.com/spokeproof/spokeproof/framework/standins/siteconfig"
)

// site is one migrated cluster on the user's hub.
type site struct {
	// when ends the sentence "the status was missing".
	when string
	// suppressed lists the ClusterDeployment in suppressedManifests. Otherwise its fields are already the operator's.
	suppressed bool

	hub                             client.Client
	templates, deployment, instance *placed
	// migrated is the ClusterDeployment's resourceVersion at the end of its migration.
	migrated string
}

func (w *workspace) planSite(hub *fleet.Cluster, name, imageSet string, s site) (*site, error) {
	source, err := template.ParseFS(fixtures.FS(), "conform/site.yaml")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	// The name is unique on the hub, as a cluster's must be.
	err = source.Execute(&text, struct {
		Name, Namespace, ImageSet string
		Suppressed                bool
	}{w.name + "-" + name, w.name, imageSet, s.suppressed})
	if err != nil {
		return nil, err
	}
	s.hub = hub.Client
	documents := strings.Split(text.String(), "\n---\n")
	for i, place := range []**placed{&s.templates, &s.deployment, &s.instance} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(documents[i]), object); err != nil {
			return nil, err
		}
		object.SetNamespace(w.name)
		*place = w.plan(hub, object)
	}
	return &s, nil
}

// migrate brings the ClusterDeployment to the hub, ahead of its ClusterInstance.
func (s *site) migrate(ctx context.Context, w *workspace) error {
	if err := w.create(ctx, s.templates, s.deployment); err != nil {
		return err
	}
	if !s.suppressed {
		if err := s.applyAsOperator(ctx); err != nil {
			return fmt.Errorf("applying %s: %w", s.deployment, err)
		}
	}
	version, err := s.report(ctx, "migrated")
	s.migrated = version
	return err
}

// applyAsOperator leaves the ClusterDeployment as an earlier attempt at the migration would have.
func (s *site) applyAsOperator(ctx context.Context) error {
	text, _, err := unstructured.NestedString(s.templates.Object.(*unstructured.Unstructured).Object, "data", "ClusterDeployment")
	if err != nil {
		return err
	}
	rendered := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), rendered); err != nil {
		return err
	}
	rendered.SetLabels(map[string]string{siteconfig.OwnedByLabel: siteconfig.OwnedBy(s.instance)})
	return s.hub.Apply(ctx, client.ApplyConfigurationFromUnstructured(rendered), client.FieldOwner(standin.FieldManager))
}

// report writes the conditions of a finished installation, each with the message, and returns the new resourceVersion.
func (s *site) report(ctx context.Context, message string) (string, error) {
	before := &hive.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.deployment.GetNamespace(), Name: s.deployment.GetName()}}
	after, now := before.DeepCopy(), metav1.Now()
	for _, name := range []string{hive.ClusterInstallRequirementsMet, hive.ClusterInstallCompleted, hive.ClusterInstallStopped} {
		after.Status.Conditions = append(after.Status.Conditions,
			hive.Condition{Type: name, Status: metav1.ConditionTrue, Reason: "Migrated", Message: message, LastProbeTime: now, LastTransitionTime: now})
	}
	if err := s.hub.Status().Patch(ctx, after, client.MergeFrom(before), fieldOwner); err != nil {
		return "", fmt.Errorf("writing the status of %s: %w", s.deployment, err)
	}
	return after.ResourceVersion, nil
}

func (s *site) status(ctx context.Context) (siteconfig.ClusterInstanceStatus, error) {
	var instance siteconfig.ClusterInstance
	err := s.hub.Get(ctx, client.ObjectKeyFromObject(s.instance), &instance)
	return instance.Status, err
}

// processed returns nil once the operator has finished with the ClusterInstance.
func (s *site) processed(ctx context.Context) error {
	status, err := s.status(ctx)
	if err != nil || status.ObservedGeneration > 0 && meta.IsStatusConditionTrue(status.Conditions, siteconfig.ConditionTemplatesApplied) {
		return err
	}
	for _, condition := range status.Conditions {
		if condition.Status == metav1.ConditionFalse {
			return fmt.Errorf("%s has %s=False: %s", s.instance, condition.Type, condition.Message)
		}
	}
	return fmt.Errorf("%s has not been processed: is the SiteConfig operator running?", s.instance)
}

var errNoStatus = errors.New("it has no Provisioned condition")

// provisioned returns nil if the ClusterInstance has the ticket's expected status, and errNoStatus if it has its symptom.
func (s *site) provisioned(ctx context.Context) error {
	status, err := s.status(ctx)
	switch condition := meta.FindStatusCondition(status.Conditions, siteconfig.ConditionProvisioned); {
	case err != nil:
		return err
	case condition == nil:
		return errNoStatus
	case condition.Status != metav1.ConditionTrue:
		return fmt.Errorf("%s has Provisioned=%s (%s), although its cluster is installed", s.instance, condition.Status, condition.Reason)
	}
	return nil
}
