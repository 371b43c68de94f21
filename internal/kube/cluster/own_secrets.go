package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// WithoutTenant returns a context whose requests, and whose reads from the watches, are the controller's own.
func WithoutTenant(ctx context.Context) context.Context {
	return ForTenant(request.WithUser(ctx, nil), nil)
}

// ForOwnSecret runs do, which reads or writes a Secret that the controller keeps for an Application, and no delivered object.
// The tenant may have no rights in the Application's namespace, and the controller's right to Secrets may have been narrowed,
// so the rights of either are enough. If both are refused, the error is the tenant's.
func ForOwnSecret(ctx context.Context, do func(context.Context) error) error {
	refusal := do(ctx)
	if TenantOf(ctx) == nil || !apierrors.IsForbidden(refusal) {
		return refusal
	}
	if err := do(WithoutTenant(ctx)); !apierrors.IsForbidden(err) {
		return err
	}
	return refusal
}
