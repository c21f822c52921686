package faults

import (
	"context"

	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/fleet/supervisor"
)

// CutLink breaks the connections from the hub's Kueue to a spoke, and refuses new ones until restore is called.
// Clients on this machine still reach the spoke: see [Injector.Cut] for a fix.
func CutLink(ctx context.Context, f *fleet.Fleet, spoke string) (restore func(context.Context) error, err error) {
	dir := supervisor.Dir(f.Dir())
	return func(ctx context.Context) error { return dir.Do(ctx, supervisor.RestoreLink, spoke) }, dir.Do(ctx, supervisor.CutLink, spoke)
}

// RestartAPIServer kills a cluster's API server, and returns when another is ready at the same address.
func RestartAPIServer(ctx context.Context, f *fleet.Fleet, cluster string) error {
	return supervisor.Dir(f.Dir()).Do(ctx, supervisor.RestartAPIServer, cluster)
}

// RestartKueue kills a cluster's Kueue, and returns when another answers. That one reads Kueue's ConfigMap anew.
func RestartKueue(ctx context.Context, f *fleet.Fleet, cluster string) error {
	return supervisor.Dir(f.Dir()).Do(ctx, supervisor.RestartKueue, cluster)
}
