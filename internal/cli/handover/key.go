package handover

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/store/encryption"
)

func (c *controller) keySecret() client.ObjectKey {
	if namespace, name, isNamed := strings.Cut(c.flags.Settings().Tenancy.KeySecret, "/"); isNamed {
		return client.ObjectKey{Namespace: namespace, Name: name}
	}
	return client.ObjectKey{Namespace: c.systemNamespace(), Name: encryption.DefaultSecret}
}

// planKey gives the new controller the old one's key. The old Secret stays, for the way back.
func (p *planner) planKey(ctx context.Context) error {
	from, to := p.before.controller.keySecret(), p.after.controller.keySecret()
	var old, next corev1.Secret
	for name, secret := range map[client.ObjectKey]*corev1.Secret{from: &old, to: &next} {
		if err := p.client.Get(ctx, name, secret); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the key's Secret %s: %w", name, err)
		}
	}
	switch {
	case from == to:
	case next.UID == "":
		p.add(func(ctx context.Context) error { return copyKey(ctx, p.client, from, to) }, "copy the key of Secret %s to %s", from, to)
	case !bytes.Equal(old.Data[encryption.SecretEntry], next.Data[encryption.SecretEntry]):
		p.block("Secret %s has another key than %s, so what is encrypted could not be read; delete it if nothing uses it", to, from)
	}
	return nil
}

// copyKey makes the key if there is none yet. Otherwise the old controller could make one between now and the upgrade.
func copyKey(ctx context.Context, c client.Client, from, to client.ObjectKey) error {
	key, err := tenancy.LoadKey(ctx, c, from)
	if err != nil {
		return err
	}
	return c.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: to.Namespace, Name: to.Name},
		Immutable:  new(true), Data: map[string][]byte{encryption.SecretEntry: key},
	})
}
