package cluster

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
)

func TestImpersonate(t *testing.T) {
	type identity struct {
		User, Query string
		Groups      []string
	}
	operator := rest.ImpersonationConfig{UserName: "operator", Groups: []string{"admins"}}
	for name, tc := range map[string]struct {
		kubeconfig rest.ImpersonationConfig
		user       *user.DefaultInfo
		want       identity
	}{
		"no user, no headers":       {want: identity{Query: "limit=1"}},
		"groups alone are not sent": {user: &user.DefaultInfo{Groups: []string{"dev"}}, want: identity{Query: "limit=1"}},
		"a user is sent with groups": {
			user: &user.DefaultInfo{Name: "ada", Groups: []string{"dev", "ops"}},
			want: identity{User: "ada", Groups: []string{"dev", "ops"}, Query: "impersonate=true&limit=1"},
		},
		"a kubeconfig's own impersonation stays": {
			kubeconfig: operator, want: identity{User: "operator", Groups: []string{"admins"}, Query: "limit=1"},
		},
		"a user replaces a kubeconfig's, groups and all": {
			kubeconfig: operator, user: &user.DefaultInfo{Name: "ada"}, want: identity{User: "ada", Query: "impersonate=true&limit=1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seen := make(chan identity, 1)
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				seen <- identity{User: r.Header.Get("Impersonate-User"), Groups: r.Header["Impersonate-Group"], Query: r.URL.RawQuery}
			}))
			defer server.Close()
			transport, err := rest.TransportFor(&rest.Config{Host: server.URL, Impersonate: tc.kubeconfig, WrapTransport: Impersonate})
			if err != nil {
				t.Fatal(err)
			}
			ctx := t.Context()
			if tc.user != nil {
				ctx = request.WithUser(ctx, tc.user)
			}
			if err := roundTrip(ctx, transport, http.MethodGet, server.URL+"/api/v1/pods?limit=1"); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, <-seen); diff != "" {
				t.Errorf("identity (-want +got):\n%s", diff)
			}
		})
	}
}
