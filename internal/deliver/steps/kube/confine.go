package kube

import (
	"context"
	"fmt"

	"mizzen.dev/mizzen/internal/deliver/redact"
)

// IsConfined reports whether the Application acts as the controller. RBAC then allows it everything, so configs, tls_config
// and queries keep to the Application's own namespace, as in KubeVela.
func (r *Reader) IsConfined(ctx context.Context) bool { return !r.call.Client.HasIdentity(ctx) }

// Confine fails for a namespace that such a function may not reach.
func (r *Reader) Confine(ctx context.Context, namespace string) error {
	if namespace == r.call.App.Namespace || !r.IsConfined(ctx) {
		return nil
	}
	return fmt.Errorf("namespace %s is out of reach: %w", namespace, redact.Safe("an Application that acts as the controller may use only its own"))
}
