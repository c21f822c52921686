package local

import (
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/spokeproof/spokeproof/internal/components"
	"github.com/spokeproof/spokeproof/internal/fleet/install"
	"github.com/spokeproof/spokeproof/internal/upstream"
)

func (c *cluster) startKueue(ctx context.Context, manifests install.Objects) error {
	var webhook port
	if err := c.ports.reserve(ctx, &webhook); err != nil {
		return err
	}
	// Kueue's certificate management stays on, because without it Kueue insists on files under /etc.
	// It fills this Secret, which nothing reads: the webhook serves the certificate in CertDir.
	err := install.Create(ctx, c.Client,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: install.KueueNamespace}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: install.KueueNamespace, Name: "kueue-webhook-server-cert"}})
	if err != nil {
		return err
	}
	config := install.KueueConfiguration(c.IsHub(), c.Plan.Needs.ShortTimeouts)
	config.Health.HealthProbeBindAddress = "0"
	config.Webhook.Host, config.Webhook.Port, config.Webhook.CertDir = "127.0.0.1", ptr.To(int(webhook)), c.path("pki")
	data, err := c.Plan.KueueSettings.Over(config)
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path("kueue.yaml"), data, 0o600); err != nil {
		return err
	}
	// Kueue reads the file, but runname and diagnose look for its feature gates where a real cluster has them.
	if err := install.Create(ctx, c.Client, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: install.KueueNamespace, Name: upstream.ConfigMapName},
		Data:       map[string]string{upstream.ConfigMapKey: string(data)},
	}); err != nil {
		return err
	}
	if err := c.run(components.Kueue, nil, "--config="+c.path("kueue.yaml")); err != nil {
		return err
	}
	webhooks, err := c.kueueWebhooks(manifests, webhook)
	if err != nil {
		return err
	}
	if err := webhooks.Create(ctx, c.Client); err != nil {
		return err
	}
	return install.WaitForKueue(ctx, c.Client)
}

// RestartKueue hands Kueue what its ConfigMap says by now, as a kubelet would.
func (c *cluster) RestartKueue(ctx context.Context) error {
	var config corev1.ConfigMap
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: install.KueueNamespace, Name: upstream.ConfigMapName}, &config); err != nil {
		return err
	}
	if err := os.WriteFile(c.path("kueue.yaml"), []byte(config.Data[upstream.ConfigMapKey]), 0o600); err != nil {
		return err
	}
	if err := c.daemons.Restart(components.Kueue.Name + " on " + c.Name); err != nil {
		return err
	}
	return install.WaitForKueue(ctx, c.Client)
}

// kueueWebhooks are upstream's, on loopback. They are renamed so that Kueue does not overwrite their CA.
func (c *cluster) kueueWebhooks(manifests install.Objects, webhook port) (install.Objects, error) {
	const name = "spokeproof-kueue"
	return install.EditWebhooks(manifests.OfKind(install.WebhookKinds...), func(config *install.WebhookConfiguration) {
		config.Name = name
		for i := range config.Webhooks {
			hook := &config.Webhooks[i]
			hook.ClientConfig = c.webhookAt(webhook, *hook.ClientConfig.Service.Path)
			hook.TimeoutSeconds = ptr.To[int32](30)
		}
	})
}
