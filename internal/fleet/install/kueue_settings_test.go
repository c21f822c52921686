package install_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	config "sigs.k8s.io/kueue/apis/config/v1beta2"
	"sigs.k8s.io/kueue/pkg/features"
	"sigs.k8s.io/yaml"

	"github.com/spokeproof/spokeproof/internal/fleet/install"
)

const header = "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"

func file(text string) install.KueueRequest {
	return install.KueueRequest{File: []byte(text), FileName: "mine.yaml"}
}

func gates(name string, on bool) install.KueueRequest {
	return install.KueueRequest{FeatureGates: map[string]bool{name: on}}
}

func TestEveryFormOfAFileGivesTheSameSettings(t *testing.T) {
	const body = "multiKueue:\n  origin: east\nfeatureGates:\n  ShortWorkloadNames: true\n"
	configMap := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kueue-manager-config}\ndata:\n  controller_manager_config.yaml: |\n    " +
		strings.ReplaceAll(header+body, "\n", "\n    ")
	flagWins := file(header + strings.Replace(body, "true", "false", 1))
	flagWins.FeatureGates = map[string]bool{"ShortWorkloadNames": true}
	for name, request := range map[string]install.KueueRequest{
		"plain":              file(header + body),
		"saved on Windows":   file("\ufeff" + strings.ReplaceAll(header+body, "\n", "\r\n")),
		"a ConfigMap":        file(configMap),
		"among other things": file("apiVersion: v1\nkind: Namespace\nmetadata: {name: kueue}\n---\n" + configMap),
		"keys with no value": file(header + "clientConnection:\n" + body),
		"the fleet's fields": file(header + "namespace: other\nintegrations: {frameworks: [pod]}\n" + body),
		"the flag wins":      flagWins,
	} {
		settings, _, err := request.Resolve()
		if want := `{"featureGates":{"ShortWorkloadNames":true},"multiKueue":{"origin":"east"}}`; err != nil || string(settings) != want {
			t.Errorf("%s: got %s, %v", name, settings, err)
		}
	}
	NewWithT(t).Expect(features.Enabled(features.ShortWorkloadNames)).To(BeFalse(), "checking a gate set it in this process")
}

func TestAV1beta1FileIsConverted(t *testing.T) {
	g := NewWithT(t)
	settings, _, err := file(strings.Replace(header, "v1beta2", "v1beta1", 1) + "waitForPodsReady: {enable: true}\nfairSharing: {enable: false}\n").Resolve()
	g.Expect(err).To(Succeed())
	g.Expect(string(settings)).To(And(ContainSubstring(`"waitForPodsReady":{"blockAdmission":true,"timeout":"5m0s"}`), Not(ContainSubstring("fairSharing"))))
}

func TestMistakesAreNamed(t *testing.T) {
	for want, request := range map[string]install.KueueRequest{
		"mine.yaml: no Kubernetes object":                                    file(""),
		`mine.yaml: strict decoding error: unknown field "multiKueue.orign"`: file(header + "multiKueue: {orign: x}"),
		"featureGates of type bool":                                          file(header + "featureGates: {ShortWorkloadNames: maybe}"),
		"mine.yaml: multiKueue.gcInterval: Invalid":                          file(header + "multiKueue: {gcInterval: -1s}"),
		"and found 0": file("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}"),
		"and found 2": file(header + "---\n" + header),
		"not a Configuration of config.kueue.x-k8s.io/v": file(strings.Replace(header, "v1beta2", "v9", 1)),
		"unrecognized feature gate: ShortNames":          gates("ShortNames", true),
		"unrecognized feature gate: InTheFile":           file(header + "featureGates: {InTheFile: true}"),
		"locked to true":                                 gates("LendingLimit", false),
		"with TAS disabled":                              gates("TopologyAwareScheduling", false),
		"MultiKueue must stay true":                      gates("MultiKueue", false),
		"VisibilityOnDemand must stay false":             gates("VisibilityOnDemand", true),
		"v0.15.2 cannot dispatch":                        {Version: "v0.15.2"},
	} {
		if _, _, err := request.Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAnotherVersionChecksItsOwnFieldsAndGates(t *testing.T) {
	request := file(header + "fieldOfTomorrow: 1")
	request.Version, request.FeatureGates = "v0.99.0", map[string]bool{"GateOfTomorrow": true}
	settings, _, err := request.Resolve()
	if err != nil || settings != `{"featureGates":{"GateOfTomorrow":true},"fieldOfTomorrow":1}` {
		t.Errorf("got %s, %v", settings, err)
	}
}

func TestNoFileTakesAwayWhatTheFleetNeeds(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	values := map[string][]string{
		"namespace":      {"", "other"},
		"leaderElection": {"", "{leaderElect: true}"},
		"metrics":        {"", "{bindAddress: ':8443'}", "{bindAddress: ':8443', enableClusterQueueResources: true}"},
		"integrations":   {"", "{}", "{frameworks: [pod], externalFrameworks: []}", "{labelKeysToCopy: [team], externalFrameworks: null}"},
		"multiKueue":     {"", "{externalFrameworks: [{name: Other.v1.example.com}]}", "{workerLostTimeout: 1m}"},
		"featureGates":   {"", "{}", "{PartialAdmission: false}"},
	}
	own := install.KueueConfiguration(true, false)
	for range 50 {
		text := header
		for _, field := range []string{"namespace", "leaderElection", "metrics", "integrations", "multiKueue", "featureGates"} {
			text += fmt.Sprintf("%s: %s\n", field, values[field][random.IntN(len(values[field]))])
		}
		settings, _, err := file(text).Resolve()
		g.Expect(err).To(Succeed(), text)
		merged, err := settings.Over(own)
		g.Expect(err).To(Succeed())
		var got config.Configuration
		g.Expect(yaml.UnmarshalStrict(merged, &got)).To(Succeed())
		g.Expect(got).To(And(
			HaveField("Namespace", own.Namespace), HaveField("LeaderElection", own.LeaderElection), HaveField("Metrics.BindAddress", "0"),
			HaveField("Integrations.Frameworks", own.Integrations.Frameworks), HaveField("Integrations.ExternalFrameworks", own.Integrations.ExternalFrameworks),
			HaveField("MultiKueue.ExternalFrameworks", own.MultiKueue.ExternalFrameworks), HaveField("FeatureGates", HaveKeyWithValue("VisibilityOnDemand", false)),
		), text)
		g.Expect(got.Metrics.EnableClusterQueueResources).To(Equal(strings.Contains(text, "enableClusterQueueResources")), text)
	}
}
