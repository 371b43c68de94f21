package objcache

import (
	"context"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// openRequests is a transport that hands over the context of each request, and leaves the request open.
type openRequests chan context.Context

func (o openRequests) RoundTrip(r *http.Request) (*http.Response, error) {
	o <- r.Context()
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAFollowedObjectIsWatchedAsTheCurrentTenant(t *testing.T) {
	kind, mapper := corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.NewDefaultRESTMapper(nil)
	mapper.Add(kind, meta.RESTScopeNamespace)
	requests := make(openRequests, 10)
	c, err := NewCluster(&rest.Config{Host: "cluster.invalid"}, &http.Client{Transport: requests}, mapper)
	if err != nil {
		t.Fatal(err)
	}
	c.Start(t.Context(), func(types.NamespacedName) {})
	app := types.NamespacedName{Namespace: "shop", Name: "app"}
	gate := live.Ref{Version: kind.Version, Key: live.Key{GroupKind: kind.GroupKind(), NamespacedName: types.NamespacedName{Namespace: "shop", Name: "gate"}}}
	followAs := func(name string) {
		reconcile, end := context.WithCancel(cluster.ForTenant(t.Context(), &user.DefaultInfo{Name: name}))
		defer end()
		c.Follow(reconcile, app, map[live.Interest]string{{Ref: gate}: ""})
	}
	watchOf := func(name string) context.Context {
		t.Helper()
		select {
		case request := <-requests:
			if tenant := cluster.TenantOf(request); tenant == nil || tenant.Name != name {
				t.Fatalf("the watch acts as %v, want %s", tenant, name)
			}
			return request
		case <-time.After(time.Minute):
			t.Fatalf("no watch was started as %s", name)
			return nil
		}
	}

	followAs("ann")
	first := watchOf("ann")
	followAs("ann")
	if first.Err() != nil {
		t.Error("the watch did not outlast a reconcile")
	}
	followAs("bo")
	second := watchOf("bo")
	if first.Err() == nil {
		t.Error("the watch of the earlier tenant goes on")
	}
	c.Follow(t.Context(), app, nil)
	if second.Err() == nil {
		t.Error("the watch goes on though nothing is awaited")
	}
}
