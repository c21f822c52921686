package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/spokeproof/spokeproof/framework/fixes/pipelinedeps"
	"github.com/spokeproof/spokeproof/internal/controller"
)

// settingsFlags are the flags that "controller" and "manifests" share, so that the printed RBAC and
// the printed Deployment cannot disagree.
type settingsFlags struct {
	*pflag.FlagSet
	settings                       controller.Settings
	secrets, accounts, definitions []string
}

func newSettingsFlags() *settingsFlags {
	f := &settingsFlags{FlagSet: pflag.NewFlagSet("settings", pflag.ContinueOnError), settings: controller.DefaultSettings()}
	s := &f.settings
	f.StringSliceVar(&s.Namespaces, "namespace", nil, "serve only this `NAMESPACE`; repeatable (default: all)")
	f.BoolVar(&s.PipelineDeps, "pipelinedeps", s.PipelineDeps, "run the fix for pipeline-not-on-spoke")
	f.StringVar(&s.ControllerName, "controller-name", s.ControllerName, "serve the spokes' AdmissionChecks with this controller `NAME`")
	f.DurationVar(&s.Deadline, "deadline", s.Deadline, "fail a run that has been blocked on every spoke for this long")
	f.StringVar(&s.KueueNamespace, "kueue-namespace", s.KueueNamespace, "`NAMESPACE` of Kueue's kubeconfig Secrets")
	f.StringSliceVar(&f.secrets, "allow-secrets", nil, "let a namespace's labelled Secrets go to a spoke, as `NAMESPACE/SPOKE`; SPOKE may be a pattern; repeatable")
	f.StringSliceVar(&f.accounts, "copy-service-account", nil, "copy the ServiceAccount `NAMESPACE/NAME` to a spoke that lacks it; NAME may be a pattern; repeatable")
	f.StringSliceVar(&f.definitions, "copy-definition", nil, "copy the Pipeline, Task or StepAction `NAMESPACE/NAME` for runs in other namespaces; NAME may be a pattern; repeatable")
	f.StringSliceVar(&s.Policy.PerClusterConfigMaps, "per-cluster-configmap", nil, "never copy or compare the ConfigMaps that match `PATTERN`; repeatable")
	f.BoolVar(&s.Policy.RequireExistingClaims, "require-existing-claims", false, "block a run on a spoke that lacks its claim, and create none")
	f.BoolVar(&s.Healer, "healer", s.Healer, "run the healer for stale-provision-status")
	f.DurationVar(&s.HealerGracePeriod, "healer-grace-period", s.HealerGracePeriod, "how long the SiteConfig operator gets to write a status unaided")
	return f
}

func (f *settingsFlags) parse() (controller.Settings, error) {
	s := f.settings
	for _, list := range []struct {
		flag, form string
		values     []string
		add        func(namespace, pattern string)
	}{
		{"allow-secrets", "NAMESPACE/SPOKE", f.secrets, func(namespace, spoke string) {
			s.Policy.Secrets = append(s.Policy.Secrets, pipelinedeps.SecretGrant{Namespace: namespace, Spoke: spoke})
		}},
		{"copy-service-account", "NAMESPACE/NAME", f.accounts, func(namespace, name string) {
			s.Policy.ServiceAccounts = append(s.Policy.ServiceAccounts, pipelinedeps.Objects{Namespace: namespace, Name: name})
		}},
		{"copy-definition", "NAMESPACE/NAME", f.definitions, func(namespace, name string) {
			s.Policy.SharedDefinitions = append(s.Policy.SharedDefinitions, pipelinedeps.Objects{Namespace: namespace, Name: name})
		}},
	} {
		for _, value := range list.values {
			if strings.Count(value, "/") != 1 {
				return s, fmt.Errorf("--%s %q is not of the form %s", list.flag, value, list.form)
			}
			namespace, pattern, _ := strings.Cut(value, "/")
			list.add(namespace, pattern)
		}
	}
	return s, s.Validate()
}

// args returns the flags that were given, for another command line.
func (f *settingsFlags) args() []string {
	var args []string
	f.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}
