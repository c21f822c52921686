package lane

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/spokeproof/spokeproof/framework/faults"
	"github.com/spokeproof/spokeproof/framework/fixes/dispatchguard"
	"github.com/spokeproof/spokeproof/internal/link"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

// AddGuardCheck has each spoke's own queue wait for a check, and returns the options of a guard that serves only this lane.
func (l *Lane) AddGuardCheck() dispatchguard.Options {
	options := dispatchguard.Options{ControllerName: "spokeproof.dev/" + l.Env.Name, Namespaces: []string{l.Env.Name}, KueueNamespace: l.kueueNamespace}
	for _, spoke := range l.Spokes {
		spoke.addCheck("-guard", options.ControllerName)
		options.Spokes = append(options.Spokes, spoke.NameOnHub())
	}
	return options
}

// AddGuard is AddGuardCheck, and returns the function that runs that guard. It reaches a spoke with Kueue's own
// kubeconfig, so a cut keeps it out too. The injector may be nil.
func (l *Lane) AddGuard(in *faults.Injector) (run func(context.Context) error) {
	options := l.AddGuardCheck()
	options.SpokeConfigIsKueues = true
	options.SpokeConfig = func(ctx context.Context, name string) (*rest.Config, error) {
		spoke := l.SpokesWhere(func(s *Site) bool { return s.NameOnHub() == name })[0]
		if spoke.secret == nil {
			return in.Config(spoke.Name, spoke.Config), nil
		}
		var secret corev1.Secret
		if err := l.Hub.Client.Get(ctx, client.ObjectKey{Namespace: l.kueueNamespace, Name: name}, &secret); err != nil {
			return nil, err
		}
		config, err := upstream.ParseKubeconfig(secret.Data[kueue.MultiKueueConfigSecretKey])
		if err != nil {
			return nil, err
		}
		config.ServerName = link.FixServerName
		return in.Config(spoke.Name, config), nil
	}
	return func(ctx context.Context) error {
		return in.Run(ctx, func(ctx context.Context) error {
			return dispatchguard.Run(ctx, in.Config(l.Hub.Name, l.Hub.Config), options)
		})
	}
}
