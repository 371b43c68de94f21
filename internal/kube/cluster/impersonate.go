package cluster

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/transport"
)

// Impersonate wraps a transport so that a request whose context holds a user (see request.WithUser) is made as that user. A
// request with no user, or with groups alone, keeps the transport's own identity. An identity from ForTenant takes precedence.
func Impersonate(next http.RoundTripper) http.RoundTripper { return impersonator{next: next} }

// impersonateOnMember is Impersonate for a member cluster.
func impersonateOnMember(next http.RoundTripper) http.RoundTripper {
	return impersonator{next: next, toMember: true}
}

type impersonator struct {
	next     http.RoundTripper
	toMember bool
}

func (t impersonator) RoundTrip(req *http.Request) (*http.Response, error) {
	user, err := senderOf(req.Context())
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	tenant := TenantOf(req.Context())
	isTrusted := tenant != nil && slices.Contains(tenant.Groups, TrustedGroup)
	if user == nil || t.toMember && isTrusted {
		return t.next.RoundTrip(req)
	}
	req = req.Clone(req.Context())
	// A kubeconfig may impersonate too. Drop its headers, so that neither its user nor its groups apply to this request.
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Impersonate-") })

	// A cluster gateway passes the identity on only when it sees this.
	query := req.URL.Query()
	query.Set("impersonate", "true")
	req.URL.RawQuery = query.Encode()

	identity := transport.ImpersonationConfig{UserName: user.GetName(), UID: user.GetUID(), Groups: user.GetGroups(), Extra: user.GetExtra()}
	return transport.NewImpersonatingRoundTripper(identity, t.next).RoundTrip(req)
}

// WrappedRoundTripper lets client-go reach the transport's connections.
func (t impersonator) WrappedRoundTripper() http.RoundTripper { return t.next }
