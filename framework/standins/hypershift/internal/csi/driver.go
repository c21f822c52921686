// Package csi models KubeVirt's CSI driver, which backs each volume of a guest with a DataVolume
// on the infrastructure cluster.
package csi

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Name is the driver's name as a provisioner.
const Name = "csi.kubevirt.io"

// Driver serves the claims of one StorageClass in one guest.
type Driver struct {
	Guest        client.WithWatch
	StorageClass string

	// Infra, Namespace and InfraID say where DataVolumes go, and whose they are.
	Infra     client.Client
	Namespace string
	InfraID   string
}

// Run serves claims until ctx ends, outlasting any error.
func (d *Driver) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := d.serve(ctx); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "The CSI driver will try again", "storageClass", d.StorageClass)
		}
	}, 200*time.Millisecond)
}

func (d *Driver) serve(ctx context.Context) error {
	claims, err := d.Guest.Watch(ctx, &corev1.PersistentVolumeClaimList{})
	if err != nil {
		return err
	}
	defer claims.Stop()
	volumes, err := d.Guest.Watch(ctx, &corev1.PersistentVolumeList{})
	if err != nil {
		return err
	}
	defer volumes.Stop()

	// A new watch begins with every existing object, so starting over loses nothing.
	for {
		var event watch.Event
		select {
		case <-ctx.Done():
			return nil
		case event = <-claims.ResultChan():
		case event = <-volumes.ResultChan():
		}
		if event.Type == watch.Deleted {
			continue
		}
		switch obj := event.Object.(type) {
		case *corev1.PersistentVolumeClaim:
			err = d.provision(ctx, obj)
		case *corev1.PersistentVolume:
			err = d.reclaim(ctx, obj)
		default:
			err = errors.New("a watch on the guest ended")
		}
		if err != nil {
			return err
		}
	}
}
