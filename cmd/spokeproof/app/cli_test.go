package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/spokeproof/spokeproof/fixtures"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/diagnose/report"
	"github.com/spokeproof/spokeproof/internal/components"
	"github.com/spokeproof/spokeproof/internal/suite"
)

// asCLI makes the test binary be spokeproof, so that tests run the real command in a process of its own.
const asCLI = "SPOKEPROOF_TEST_AS_CLI"

// programVariable names a built spokeproof to run in its place. Under the race detector, the test binary takes
// several times as long over the many fleets that these tests start.
const programVariable = "SPOKEPROOF_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asDestroyCLI {
		if err := destroyCLI(os.Args[2], os.Args[3], os.Args[4]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(3)
		}
		return
	}
	if os.Getenv(asCLI) != "" {
		Main()
	}
	ctrllog.SetLogger(logr.Discard())
	m.Run()
}

// spokeproof returns the command, to be run in an empty folder.
func spokeproof(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv(programVariable), self), args...)
	// The test binary has the name under which the CLI acts as a compiled suite.
	cmd.Args[0] = "spokeproof"
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), asCLI+"=1", suite.FleetVariable+"=", suite.ArtifactsVariable+"=")
	return cmd
}

func TestListGivesEveryBugAsJSON(t *testing.T) {
	output, err := spokeproof(t, "list", "-o", "json").Output()
	if err != nil {
		t.Fatal(err)
	}
	var bugs []struct {
		ID     string   `json:"id"`
		Labels []string `json:"labels"`
	}
	if err := json.Unmarshal(output, &bugs); err != nil || len(bugs) != len(catalog.All()) {
		t.Fatalf("got %s, %v", output, err)
	}
	for i, bug := range catalog.All() {
		if bugs[i].ID != bug.ID || bugs[i].Labels[0] != "bug:"+bug.ID {
			t.Errorf("got %+v, want %s", bugs[i], bug.ID)
		}
	}
}

func TestBadInputIsRefusedBeforeAnythingIsBuiltOrStarted(t *testing.T) {
	for want, args := range map[string][]string{
		"stale-provision-status, ACM-30743":   {"run", "ACM-1"},
		"phase:control":                       {"run", "--label-filter", "phase:repro"},
		"no spec matches":                     {"run", "ACM-30743", "--label-filter", "area:tekton"},
		"does not parse":                      {"run", "--label-filter", "a &&& (b"},
		"auto, local, kind":                   {"run", "--provider", "minikube"},
		"on, off":                             {"run", "--fixes", "no"},
		"absent.yaml":                         {"run", "-f", "absent.yaml"},
		"second.yaml":                         {"run", "-f", writeRun(t), "second.yaml"},
		"is not an archive that":              {"components", "--import", writeRun(t)},
		"linux/amd64, linux/arm64":            {"components", "--export", "x", "--platform", "windows/amd64"},
		"writing absent/x":                    {"components", "--export", "absent/x"},
		"not an exact one":                    {"up", "--tekton-version", "latest"},
		"hive, hypershift, siteconfig":        {"up", "--no-standins=kueue"},
		"need --hub":                          {"conform", "--queue", "q"},
		"is not a context":                    {"conform", "--hub", "", "--kubeconfig", os.DevNull},
		"with {{.Name}}":                      {"conform", "--destroy-command", "true --all"},
		".Name, .Namespace and .InfraID":      {"conform", "--destroy-command", "true {{.Cluster}}"},
		"no shell is involved":                {"conform", "--destroy-command", "true {{.Name}} | cat"},
		"closing quote":                       {"conform", "--destroy-command", "true '{{.Name}}"},
		"not found in $PATH":                  {"conform", "--destroy-command", "no-such-cli {{.Name}}"},
		"--namespace-label":                   {"conform", "--namespace-label", "a b=c"},
		"the valid one is multikueue":         {"conform", "--profile", "gateway"},
		"JobRunsOnOneSpoke (core, dispatch)":  {"conform", "--profile", "multikueue", "JobRuns"},
		"go with --profile":                   {"conform", "--with-fixes"},
		"is for your own clusters":            {"conform", "--profile", "multikueue", "--allow-disruptive"},
		"must be from 0 to 3":                 {"explore", "--disturbances", "4"},
		"goes with --replay":                  {"explore", "--repeat", "2"},
		"absent-finding.yaml":                 {"explore", "--replay", "absent-finding.yaml"},
		"and not a Finding":                   {"explore", "--replay", writeRun(t)},
		"use v0.15.3 or later":                {"up", "--kueue-version", "v0.12.3"},
		"absent-kueue.yaml":                   {"run", "--kueue-config", "absent-kueue.yaml"},
		os.DevNull + ": no Kubernetes object": {"up", "--kueue-config", os.DevNull},
		"invalid value of A":                  {"up", "--kueue-feature-gates", "A=maybe"},
		"unrecognized feature gate: A":        {"conform", "--kueue-feature-gates", "A=true"},
	} {
		cmd, cache := spokeproof(t, args...), filepath.Join(t.TempDir(), "cache")
		var stdout, stderr bytes.Buffer
		cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(cmd.Env, components.CacheVariable+"="+cache)
		_ = cmd.Run()
		if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(stderr.String(), want) || stdout.Len() > 0 {
			t.Errorf("%v: want status 2 and %q, got %s and:\n%s%s", args, want, cmd.ProcessState, &stdout, &stderr)
		}
		if _, err := os.Stat(cache); err == nil {
			t.Errorf("%v touched the cache", args)
		}
	}
}

func writeRun(t *testing.T) string {
	t.Helper()
	run, err := fs.ReadFile(fixtures.FS(), "pipeline-not-on-spoke/run-embedded.yaml")
	path := filepath.Join(t.TempDir(), "run.yaml")
	check(t, err, os.WriteFile(path, run, 0o600))
	return path
}

func TestTheProviderVariableCountsUnlessTheFlagIsGiven(t *testing.T) {
	for _, c := range []struct{ variable, flag, want string }{
		{"kind", "", "the kind provider cannot run"},
		{"kind", "--provider=local", "provider: local (as asked)"},
		{"minikube", "", `SPOKEPROOF_PROVIDER is "minikube"`},
		{"", "", "provider: local (kind cannot run"},
	} {
		cmd := spokeproof(t, strings.Fields("components "+c.flag)...)
		cmd.Env = append(cmd.Env, suite.ProviderVariable+"="+c.variable, "PATH=", components.CacheVariable+"="+t.TempDir())
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), c.want) {
			t.Errorf("%+v: got:\n%s", c, output)
		}
	}
}

func TestAReportCarriesWhatVersionPrints(t *testing.T) {
	var (
		build     report.Build
		preflight struct{ Spokeproof report.Build }
	)
	printed, err := spokeproof(t, "version", "-o", "json").Output()
	written, preflightErr := spokeproof(t, "preflight", "-f", writeRun(t), "-o", "json").Output()
	check(t, err, preflightErr, json.Unmarshal(printed, &build), json.Unmarshal(written, &preflight))
	if build.Version == "" || !strings.HasPrefix(build.Pins["kueue"], "v0.") || !reflect.DeepEqual(build, preflight.Spokeproof) {
		t.Errorf("version gives %+v, and the report has %+v", build, preflight.Spokeproof)
	}
}

func TestKindNeverFallsBack(t *testing.T) {
	cmd := spokeproof(t, "run", "--provider", "kind")
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir(), "KIND_EXPERIMENTAL_PROVIDER=")
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "docker is not installed, podman is not installed") {
		t.Errorf("got %s and:\n%s", cmd.ProcessState, output)
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
