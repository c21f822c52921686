// Package local runs each cluster as plain processes on loopback. It needs no root and no container engine.
// Its nodes are KWOK's: pods are scheduled, and nothing in them executes.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/spokeproof/spokeproof/internal/components"
	"github.com/spokeproof/spokeproof/internal/fleet/install"
	"github.com/spokeproof/spokeproof/internal/fleet/provider"
	"github.com/spokeproof/spokeproof/internal/kube"
	"github.com/spokeproof/spokeproof/internal/process"
)

// Name selects this provider.
const Name = "local"

// Provider is the local provider.
type Provider struct{}

// Prepare builds only the programs that the plan's needs call for.
func (Provider) Prepare(ctx context.Context, plan *provider.Plan, store components.Store, _ io.Writer) (err error) {
	programs := []components.Program{components.Etcd, components.APIServer, components.ControllerManager}
	if plan.Needs.Spokes {
		programs = append(programs, components.Scheduler, components.KWOK)
	}
	if plan.Needs.Pipelines {
		programs = append(programs, components.TektonController, components.TektonWebhook, components.TektonResolvers, components.Kueue)
	}
	if plan.Programs, err = store.Programs(ctx, programs...); err != nil || !plan.Needs.Spokes {
		return err
	}
	plan.KWOKStages, err = store.Folder(ctx, components.KWOKStages)
	return err
}

// Cluster returns the handle of a cluster.
func (Provider) Cluster(spec provider.ClusterSpec) provider.Cluster {
	return &cluster{Base: provider.Base{ClusterSpec: spec}, daemons: process.NewGroup(spec.OnFailure)}
}

type cluster struct {
	provider.Base
	daemons *process.Group
	ports   ports
	pki     *pki
	relay   *relay
}

func (c *cluster) PeerConfig() *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.Host = "https://" + c.relay.listener.Addr().String()
	return config
}

func (c *cluster) SetLink(_ context.Context, _ provider.Cluster, up bool) error {
	c.relay.set(up)
	return nil
}

func (c *cluster) RestartAPIServer(ctx context.Context) error {
	if err := c.daemons.Restart(components.APIServer.Name + " on " + c.Name); err != nil {
		return err
	}
	return kube.WaitReady(ctx, c.Config)
}

func (c *cluster) Start(ctx context.Context, upstream install.Upstream) error {
	// The controller manager starts after the CRDs, or its garbage collector would ignore them for 30 s.
	if err := c.startControllerManager(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if c.Plan.Needs.Spokes {
		group.Go(func() error { return c.startNode(ctx) })
	}
	if c.Plan.Needs.Pipelines {
		group.Go(func() error { return c.startTekton(ctx, upstream.Tekton) })
		group.Go(func() error { return c.startKueue(ctx, upstream.Kueue) })
	}
	return group.Wait()
}

func (c *cluster) AddControllers(mgr manager.Manager) error {
	if !c.Plan.Needs.Spokes {
		return nil
	}
	if err := addVolumeSimulator(mgr); err != nil || !c.Plan.Needs.Pipelines {
		return err
	}
	return errors.Join(addStepSimulator(mgr), addExitSimulator(mgr))
}

func (c *cluster) ExportLogs(_ context.Context, dest string) error {
	err := os.CopyFS(dest, os.DirFS(c.path("logs")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (c *cluster) Destroy(context.Context) error {
	c.daemons.Stop()
	if c.relay != nil {
		c.relay.close()
	}
	c.ports.release()
	return nil
}

func (c *cluster) path(elem ...string) string { return filepath.Join(c.Dir, filepath.Join(elem...)) }

func (c *cluster) run(program components.Program, env []string, args ...string) error {
	// Each cluster has its share of the cores. Threads beyond that would only spin, and wake each other.
	env = append(env, fmt.Sprint("GOMAXPROCS=", max(1, runtime.GOMAXPROCS(0)/len(c.Plan.ClusterNames()))))
	return c.daemons.Start(process.Daemon{
		Name: program.Name + " on " + c.Name,
		Path: c.Plan.Programs.Path(program),
		Args: args,
		Dir:  c.Dir,
		// With a home of its own, no program reads the user's kubeconfig or registry credentials.
		Env: append(env, "HOME="+c.Dir, "TMPDIR="+c.Dir, "KUBECONFIG="+c.Kubeconfig()),
		Log: c.path("logs", program.Name+".log"),
	})
}
