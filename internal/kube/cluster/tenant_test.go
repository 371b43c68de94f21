package cluster_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

func TestATenantsRequestIsTheControllersOnlyOnPurpose(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Impersonate-User"))
	}))
	defer server.Close()
	shared := &http.Client{Transport: cluster.Impersonate(server.Client().Transport)}
	sender := func(ctx context.Context, via *http.Client) (string, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
		response, err := via.Do(req)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		name, err := io.ReadAll(response.Body)
		return string(name), err
	}
	ann, records := cluster.ForTenant(t.Context(), &user.DefaultInfo{Name: "ann"}), cluster.ForRecords(shared)
	check := func(ctx context.Context, via *http.Client, what, want string) {
		if got, err := sender(ctx, via); err != nil || got != want {
			t.Errorf("%s is made as %q (%v), want %q", what, got, err, want)
		}
	}
	check(ann, shared, "a plain request", "ann")
	check(request.WithUser(ann, nil), shared, "one that drops the user", "ann")
	check(request.WithUser(ann, &user.DefaultInfo{Name: "root"}), records, "one that names another", "ann")
	check(cluster.AsTenant(ann), records, "a tenant's record", "ann")
	check(ann, records, "a record", "")
	check(cluster.AsController(cluster.AsTenant(ann)), shared, "an exception", "")
	if _, err := sender(cluster.ForTenant(t.Context(), &user.DefaultInfo{}), shared); !errors.Is(err, cluster.ErrNoIdentity) {
		t.Errorf("a request for nobody gives %v", err)
	}
}
