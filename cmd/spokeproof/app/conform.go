package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/spokeproof/spokeproof/cmd/internal/conform"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/framework/scenario"
	"github.com/spokeproof/spokeproof/internal/quote"
	"github.com/spokeproof/spokeproof/internal/suite"
	"github.com/spokeproof/spokeproof/suites/multikueueprofile"
)

func newConformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conform [BUG...] | conform --profile multikueue [BEHAVIOUR|LEVEL|TOPIC...]",
		Short: "Judge your own clusters, operator or CLI: affected, not-affected or inconclusive",
		Long: `Run each bug's scenario and controls, with none of our fixes, against what you supply.

On your clusters it lists what it will create and asks first, keeps to namespaces of its own, and cleans up.
A destroy command only ever meets spokeproof's own fleet. With nothing supplied, upstream's releases are judged.

With --profile multikueue it tests what MultiKueue promises instead, on its own fleet or on your clusters.
That report is also saved under $ARTIFACTS/profile, and "spokeproof compare" compares two.

Exit status: 0 not affected, or no behaviour failed; 1 affected, or one failed;
2 could not run, or something that you asked about has no verdict.`,
		Example: `  spokeproof conform ACM-30743 --hub my-hub
  spokeproof conform pipeline-not-on-spoke --hub my-hub --spoke east --spoke west --queue pipelines
  spokeproof conform OCPBUGS-28763 --destroy-command 'hcp destroy cluster kubevirt --name {{.Name}} --namespace {{.Namespace}}'
  spokeproof conform pipeline-not-on-spoke --tekton-version v1.19.0 -o yaml
  spokeproof conform --profile multikueue --kueue-version v0.17.0 -o json > old.json
  spokeproof conform --profile multikueue core --hub my-hub --spoke east --spoke west --queue batch`,
	}
	var (
		options  = conform.Options{UseFleet: suite.FromEnvironment().UseFleet}
		resolver = sourceResolver{Timeout: time.Minute}
		own      = addOwnFleetFlags(cmd).withSettings(cmd)
		output   = outputFlag(cmd, "text", "json", "yaml", "junit", "html")
		flags    = cmd.Flags()
	)
	flags.StringVar(&resolver.Kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, else ~/.kube/config)")
	hub := flags.String("hub", "", "`CONTEXT` of your hub; the current context is never assumed")
	spokes := flags.StringArray("spoke", nil, "`CONTEXT` of a MultiKueue spoke; repeatable")
	flags.StringVar(&options.Queue, "queue", "", "the `CLUSTERQUEUE` on the hub and the spokes, or a NAMESPACE/LOCALQUEUE that leads to it")
	flags.StringVar(&options.Image, "image", "busybox", "an `IMAGE` with a shell, which your spokes can pull")
	flags.StringToStringVar(&options.NamespaceLabels, "namespace-label", nil, "`KEY=VALUE` for the namespaces that it makes, as your queues or policies may demand")
	yes := flags.BoolP("yes", "y", false, "create the listed objects without asking")
	flags.StringVar(&options.DestroyCommand, "destroy-command", "", "your `COMMAND` that destroys the hosted cluster {{.Name}} in {{.Namespace}}; no shell is involved")
	flags.DurationVar(&options.Timeout, "timeout", 3*time.Minute, "how long each step may take before the verdict is inconclusive")
	flags.DurationVar(&options.GracePeriod, "grace-period", 45*time.Second, "how long an implementation gets to react, before its doing nothing counts")
	flags.StringVar(&options.Name, "implementation", "", "`NAME` of what is judged, for the report")
	flags.StringVar(&options.Version, "implementation-version", "", "its `VERSION`, for the report")
	profile := flags.String("profile", "", "run the behaviours of this `PROFILE` in place of the bugs: "+multikueueprofile.Name)
	flags.BoolVar(&options.WithFixes, "with-fixes", false, "run the dispatch guard beside the profile's behaviours")
	flags.BoolVar(&options.AllowDisruptive, "allow-disruptive", false, "on your clusters, also run what makes its own ClusterQueues and connections to the spokes, and cuts those")
	flags.StringVar(&options.RelayAddress, "relay-address", "", "the `IP` address of this machine that the hub's Kueue can reach, for those connections (default: that from which it reaches the hub)")

	cmd.RunE = printableErrors(func(cmd *cobra.Command, args []string) (err error) {
		switch profiled := flags.Changed("profile"); {
		case profiled && *profile != multikueueprofile.Name:
			return fmt.Errorf("no profile is called %q; the valid one is %s", *profile, multikueueprofile.Name)
		case profiled:
		case options.WithFixes || output.value == "junit" || output.value == "html":
			return errors.New("--with-fixes, -o junit and -o html go with --profile")
		case len(args) > 0:
			if options.Bugs, err = findBugs(args); err != nil {
				return err
			}
		}
		if flags.Changed("hub") {
			if options.Hub, err = liveCluster(&resolver, *hub); err != nil {
				return fmt.Errorf("--hub: %w", err)
			}
		}
		for _, name := range *spokes {
			spoke, err := liveCluster(&resolver, name)
			if err != nil {
				return fmt.Errorf("--spoke: %w", err)
			}
			options.Spokes = append(options.Spokes, spoke)
		}
		options.Fleet, options.Confirm = own.options(cmd), confirmation(cmd, *yes)
		silenceLibraries()
		if *profile != "" {
			if options.Hub == nil && !flags.Changed("grace-period") {
				// Our own fleet has no image to pull, and no backlog.
				options.GracePeriod = 30 * time.Second
			}
			return runProfile(cmd, options, args, output.value)
		}
		report, err := conform.Run(cmd.Context(), options)
		if report != nil {
			report.Spokeproof = thisBuild()
			err = errors.Join(err, printReport(cmd.OutOrStdout(), output.value, report))
		}
		switch {
		case err != nil:
			return err
		case report.Count(scenario.Affected) > 0:
			return errFound
		case !report.AllClear():
			return errors.New("the result is inconclusive")
		}
		return nil
	})
	return cmd
}

// silenceLibraries drops the logs of client-go and controller-runtime, which report every cut that a test makes on purpose.
func silenceLibraries() {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.New(ctrllog.NullLogSink{}))
}

func liveCluster(resolver *sourceResolver, context string) (*fleet.Cluster, error) {
	source, err := resolver.Live(context)
	return &fleet.Cluster{Name: source.Name, Config: source.Config}, err
}

// confirmation lists the objects, and then asks unless the answer is already yes.
func confirmation(cmd *cobra.Command, yes bool) func(context.Context, []string) error {
	return func(ctx context.Context, objects []string) error {
		fmt.Fprintln(cmd.ErrOrStderr(), "This creates, and afterwards deletes:")
		for _, object := range objects {
			fmt.Fprintln(cmd.ErrOrStderr(), "  "+quote.Line(object))
		}
		if yes {
			return nil
		}
		fmt.Fprint(cmd.ErrOrStderr(), "Go on? [y/N] ")
		answered := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			answered <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case answer := <-answered:
			if answer != "y" && answer != "yes" {
				return errors.New("nothing was created: answer yes, or give --yes")
			}
			return nil
		}
	}
}
