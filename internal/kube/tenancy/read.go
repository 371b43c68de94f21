package tenancy

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadSealer is LoadSealer for a program that only checks seals. It returns nil if no controller has made the key yet.
func ReadSealer(ctx context.Context, server client.Reader, name types.NamespacedName) (*Sealer, error) {
	secret := &corev1.Secret{}
	switch err := server.Get(ctx, name, secret); {
	case err == nil:
		return &Sealer{key: secret.Data[keyName]}, nil
	case client.IgnoreNotFound(err) == nil:
		return nil, nil
	default:
		return nil, fmt.Errorf("reading the Secret %s (--identity-key-secret): %w", name, err)
	}
}
