package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

func printManifests(args string) (string, error) {
	var out strings.Builder
	cmd := newManifestsCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetArgs(append([]string{}, strings.Fields(args)...))
	err := cmd.Execute()
	return out.String(), err
}

func TestTheDeploymentCarriesEverySetting(t *testing.T) {
	g := NewWithT(t)
	const given = `--namespace a,b --namespace c --controller-name example.com/x --deadline 90s --kueue-namespace kueue
		--allow-secrets a/eu-* --allow-secrets b/* --copy-service-account a/bot --copy-definition lib/* --per-cluster-configmap site-*
		--require-existing-claims --healer=false --healer-grace-period 1m --pipelinedeps`
	out, err := printManifests("--image example.com/spokeproof --spoke-credentials spokes " + given)
	g.Expect(err).NotTo(HaveOccurred())
	var deployment appsv1.Deployment
	g.Expect(yaml.UnmarshalStrict([]byte(out[strings.LastIndex(out, "---"):]), &deployment)).To(Succeed())
	args := deployment.Spec.Template.Spec.Containers[0].Args
	g.Expect(args[0]).To(Equal("controller"))
	g.Expect(newControllerCommand().ParseFlags(args[1:])).To(Succeed())

	typed, printed := newSettingsFlags(), newSettingsFlags()
	printed.ParseErrorsAllowlist.UnknownFlags = true
	g.Expect(typed.Parse(strings.Fields(given))).To(Succeed())
	g.Expect(printed.Parse(args[1:])).To(Succeed())
	want, err := typed.parse()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(want.Policy.Secrets).To(HaveLen(2))
	g.Expect(printed.parse()).To(Equal(want))
}

func TestManifestsRefusesBadSettings(t *testing.T) {
	for args, want := range map[string]string{
		"":                                    "needs an image",
		"worker":                              `invalid argument "worker"`,
		"spoke --allow-secrets ci":            "not of the form NAMESPACE/SPOKE",
		"spoke --allow-secrets */*":           `"*" is not the name of a namespace`,
		"spoke --allow-secrets ci/eu-*":       "say with --spoke",
		"spoke --copy-definition lib/[":       "neither a name nor a pattern",
		"spoke --deadline 0":                  "more than zero",
		"spoke --pipelinedeps=false":          "only pipelinedeps needs anything on a spoke",
		"--pipelinedeps=false --healer=false": "nothing to run",
		"spoke --spoke-service-account bot":   "not of the form NAMESPACE/NAME",
		"spoke --name Upper":                  "not a valid name",
	} {
		NewWithT(t).Expect(printManifests(args)).Error().To(MatchError(ContainSubstring(want)), args)
	}
}

func TestManifestsCreatesOnlyItsOwnNamespace(t *testing.T) {
	g := NewWithT(t)
	g.Expect(printManifests("--rbac-only")).To(And(ContainSubstring("kind: Namespace"), Not(ContainSubstring("kind: Deployment"))))
	g.Expect(printManifests("--rbac-only --install-namespace kueue-system")).NotTo(ContainSubstring("kind: Namespace"))
}

func TestAFixThatIsOffGetsNoRules(t *testing.T) {
	g := NewWithT(t)
	g.Expect(printManifests("--rbac-only --healer=false")).To(And(ContainSubstring("workloads"), Not(ContainSubstring("clusterinstances"))))
	g.Expect(printManifests("--rbac-only --pipelinedeps=false")).To(And(ContainSubstring("clusterinstances"), Not(ContainSubstring("secrets"))))
}
