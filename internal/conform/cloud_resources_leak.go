package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/apis/hypershift"
	"github.com/spokeproof/spokeproof/framework/catalog"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/hostedcluster"
)

// teardownCheck destroys KubeVirt hosted clusters on external infrastructure, only ever on our own fleet.
type teardownCheck struct {
	*workspace
	fleet   *fleet.Fleet
	command *command

	namespaces                   []*placed
	annotated, ticket, neighbour *hosted
}

// hosted is a hosted cluster with one claim in its guest.
type hosted struct {
	hostedcluster.Cluster
	claim   *corev1.PersistentVolumeClaim
	objects []*placed
}

func cloudResourcesLeak(_ context.Context, s *session, _ catalog.Bug) (*scenario, error) {
	if s.destroy == nil {
		return nil, errors.New("nothing to judge: give --destroy-command")
	}
	c := &teardownCheck{workspace: s.newWorkspace(), fleet: s.lease.Fleet, command: s.destroy}
	c.namespaces = []*placed{c.planNamespace(c.fleet.Hub, c.name), c.planNamespace(c.infra(), c.name)}
	// Cleanup has to be allowed for the neighbour too, or it would be in no danger.
	asked := map[string]string{hypershift.CleanupAnnotation: "true"}
	c.annotated, c.ticket, c.neighbour = c.planCluster("annotated", asked), c.planCluster("kubevirt", nil), c.planCluster("neighbour", asked)
	return &scenario{workspace: c.workspace, own: true, run: c.run}, nil
}

func (c *teardownCheck) guest() *fleet.Cluster { return c.fleet.Spokes[0] }
func (c *teardownCheck) infra() *fleet.Cluster { return c.fleet.Spokes[1] }

func (c *teardownCheck) planCluster(name string, annotations map[string]string) *hosted {
	h := &hosted{Cluster: hostedcluster.Cluster{
		Key: client.ObjectKey{Namespace: c.name, Name: name}, Platform: hypershift.KubeVirt, InfraNamespace: c.name, Annotations: annotations,
	}}
	h.claim = h.Claim("data")
	h.objects = []*placed{
		c.planNamespace(c.guest(), h.GuestNamespace()), c.plan(c.guest(), h.StorageClass()), c.plan(c.guest(), h.claim), c.plan(c.fleet.Hub, h.HostedCluster()),
	}
	c.purges = append(c.purges, func(ctx context.Context) error {
		hub := c.fleet.Hub.Client
		return errors.Join(h.Purge(ctx, hub, c.guest().Client), client.IgnoreNotFound(hub.Delete(ctx, h.ControlPlaneNamespace())))
	})
	return h
}

func (c *teardownCheck) run(ctx context.Context, t *trial) (Verdict, string, error) {
	if err := c.start(ctx, t); err != nil {
		return "", "", err
	}
	left, err := c.destroy(ctx, t, c.annotated)
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("a cluster that had asked for cleanup beforehand left %s", strings.Join(left, " and "))
	}
	if err != nil {
		return "", "", failedControl(err)
	}
	t.saw("control held: a cluster that was annotated with %s beforehand left nothing", hypershift.CleanupAnnotation)

	if left, err = c.destroy(ctx, t, c.ticket); err != nil {
		return "", "", err
	}
	t.saw("scenario: %s reported success, the HostedCluster went, and it left %s", c.command.program, cmp.Or(strings.Join(left, " and "), "nothing"))

	spared, err := c.volumes(ctx, c.neighbour)
	if err = cmp.Or(err, c.standing(ctx, c.neighbour)); err != nil || len(spared) != 2 {
		return "", "", failedControl(cmp.Or(err, errors.New("a neighbouring cluster lost its volume")))
	}
	t.saw("control held: a neighbour in the same infrastructure namespace kept its claim and its DataVolume")
	if len(left) > 0 {
		return Affected, "destroying a KubeVirt hosted cluster leaves its volume behind", nil
	}
	return NotAffected, "destroying a KubeVirt hosted cluster removes its claim and its DataVolume", nil
}

func (c *teardownCheck) start(ctx context.Context, t *trial) error {
	if err := c.create(ctx, slices.Concat(c.namespaces, c.annotated.objects, c.ticket.objects, c.neighbour.objects)...); err != nil {
		return err
	}
	for _, h := range []*hosted{c.annotated, c.ticket, c.neighbour} {
		err := t.await(ctx, "the disk of HostedCluster "+h.Key.String(), func(ctx context.Context) error {
			if err := c.guest().Client.Get(ctx, client.ObjectKeyFromObject(h.claim), h.claim); err != nil || h.claim.Status.Phase == corev1.ClaimBound {
				return err
			}
			return errors.New("its claim is not bound: is the hypershift stand-in running?")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// destroy runs the user's command, waits until the HostedCluster is gone, and returns what is left of its volume.
// Its control plane has gone by then, so nothing could clean up later.
func (c *teardownCheck) destroy(ctx context.Context, t *trial, h *hosted) ([]string, error) {
	// Inside the fleet's folder, the credentials go with the fleet even if this process is killed.
	dir, err := os.MkdirTemp(c.fleet.Dir(), "conform-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	kubeconfig, err := hubOnly(c.fleet, dir)
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithTimeoutCause(ctx, t.timeout, fmt.Errorf("timed out after %s", t.timeout))
	defer cancel()
	if err := c.command.run(running, commandValues{Name: h.Key.Name, Namespace: h.Key.Namespace, InfraID: h.ID()}, kubeconfig, t.progress); err != nil {
		return nil, err
	}
	if c.standing(ctx, h) == nil {
		return nil, fmt.Errorf("%s reported success, and did not delete HostedCluster %s", c.command.program, h.Key)
	}
	err = t.await(ctx, "the end of HostedCluster "+h.Key.String(), func(ctx context.Context) error {
		for _, object := range []client.Object{h.HostedCluster(), h.ControlPlane()} {
			if there, err := exists(ctx, c.fleet.Hub.Client, object); there || err != nil {
				return cmp.Or(err, errors.New("it or its control plane still exists"))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.volumes(ctx, h)
}

// standing returns nil if the HostedCluster exists and is not being deleted.
func (c *teardownCheck) standing(ctx context.Context, h *hosted) error {
	var cluster hypershift.HostedCluster
	if err := c.fleet.Hub.Client.Get(ctx, h.Key, &cluster); err != nil || cluster.DeletionTimestamp == nil {
		return err
	}
	return fmt.Errorf("HostedCluster %s is being deleted", h.Key)
}

// volumes returns which of a cluster's claim and DataVolume exist.
func (c *teardownCheck) volumes(ctx context.Context, h *hosted) (found []string, _ error) {
	for _, p := range []*placed{{h.claim, c.guest()}, {h.DataVolume(h.claim), c.infra()}} {
		if there, err := exists(ctx, p.cluster.Client, p.Object); err != nil {
			return nil, err
		} else if there {
			found = append(found, p.String())
		}
	}
	return found, nil
}
