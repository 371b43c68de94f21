package steps

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/kube/live"
)

// WriteGuard enforces an Application's rules on the writes that its templates make with vela/kube.
type WriteGuard interface {
	// Check fails if the object may not be written. before is nil if it does not exist, and after until the result is known.
	Check(ref live.Ref, before, after *live.Object) error
	// Review lets lifecycle hooks change or refuse an object. sensitive says that it may hold a value from a Secret.
	Review(ctx context.Context, cluster string, object *unstructured.Unstructured, sensitive bool) error
	// RunHasFinished reports whether the template is only being rendered again.
	RunHasFinished() bool
}

type (
	guardKey     struct{}
	sensitiveKey struct{}
)

// WithWriteGuard returns a context under which templates may write. Without a guard they may not.
func WithWriteGuard(ctx context.Context, guard WriteGuard) context.Context {
	return context.WithValue(ctx, guardKey{}, guard)
}

// WithSensitiveInputs says that what a template passes to its calls may hold a value from a Secret.
func WithSensitiveInputs(ctx context.Context) context.Context {
	return context.WithValue(ctx, sensitiveKey{}, true)
}

func hasSensitiveInputs(ctx context.Context) bool { return ctx.Value(sensitiveKey{}) != nil }
