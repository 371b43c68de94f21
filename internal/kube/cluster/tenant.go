package cluster

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// ErrNoIdentity is the answer to every request for an Application whose author is not known.
var ErrNoIdentity = errors.New("the Application has no verified identity")

// TrustedGroup is the group that the chart lets read and write any object. The controller adds it to its own identity for work
// that only administrators can have asked for. Members do not know it, and are sent such requests with their Secret's credentials.
const TrustedGroup = "system:mizzen:trusted"

type (
	tenantKey     struct{}
	controllerKey struct{}
)

// ForTenant returns a context under which every request is made as identity, even by code that knows nothing of tenants. With
// an identity that has no name, every request fails. Only AsController makes an exception.
func ForTenant(ctx context.Context, identity *user.DefaultInfo) context.Context {
	return context.WithValue(ctx, tenantKey{}, identity)
}

// TenantOf returns the identity that ForTenant was given, or nil.
func TenantOf(ctx context.Context) *user.DefaultInfo {
	identity, _ := ctx.Value(tenantKey{}).(*user.DefaultInfo)
	return identity
}

// AsTenant makes even a client from ForRecords act as the tenant, if ctx has one.
func AsTenant(ctx context.Context) context.Context {
	if identity := TenantOf(ctx); identity != nil {
		return request.WithUser(ctx, identity)
	}
	return ctx
}

// AsController returns a context whose requests have the controller's own identity.
func AsController(ctx context.Context) context.Context {
	return context.WithValue(request.WithUser(ctx, nil), controllerKey{}, true)
}

// ForRecords returns a client for the controller's own records. It acts as the controller unless a request names a user.
func ForRecords(shared *http.Client) *http.Client {
	own := *shared
	own.Transport = controllerTransport{next: shared.Transport}
	return &own
}

type controllerTransport struct{ next http.RoundTripper }

func (t controllerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	return t.next.RoundTrip(req.WithContext(context.WithValue(req.Context(), controllerKey{}, true)))
}

// senderOf returns whom a request impersonates, or nil.
func senderOf(ctx context.Context) (user.Info, error) {
	named, isNamed := request.UserFrom(ctx)
	switch tenant := TenantOf(ctx); {
	case tenant == nil && isNamed && named.GetName() != "":
		return named, nil
	case tenant == nil, !isNamed && ctx.Value(controllerKey{}) != nil:
		return nil, nil
	case tenant.Name == "":
		return nil, ErrNoIdentity
	default:
		return tenant, nil
	}
}
