package lane

import (
	"context"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/fleet"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// RestartKueue restarts a site's Kueue, which every other lane feels too.
func (l *Lane) RestartKueue(ctx context.Context, site *Site) {
	l.Do("restart Kueue on "+site.Name, func() error { return faults.RestartKueue(ctx, l.Env.Fleet, site.Name) })
}

// UseDispatcher restarts the hub's Kueue with another dispatcher, unless it has that one. It returns the one that it had.
func UseDispatcher(ctx context.Context, f *fleet.Fleet, name string) (previous string, _ error) {
	settings, namespace, err := ReadSettings(ctx, f.Hub.Client)
	if previous = settings.MultiKueue.DispatcherName; err != nil || previous == name {
		return previous, err
	}
	var config corev1.ConfigMap
	if err := f.Hub.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: upstream.ConfigMapName}, &config); err != nil {
		return previous, err
	}
	// A fleet writes the configuration as JSON.
	text, err := jsonpatch.MergePatch([]byte(config.Data[upstream.ConfigMapKey]), fmt.Appendf(nil, `{"multiKueue":{"dispatcherName":%q}}`, name))
	if err != nil {
		return previous, err
	}
	config.Data[upstream.ConfigMapKey] = string(text)
	if err := f.Hub.Client.Update(ctx, &config); err != nil {
		return previous, err
	}
	return previous, faults.RestartKueue(ctx, f, f.Hub.Name)
}
