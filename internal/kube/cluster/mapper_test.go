package cluster_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/cluster"
)

// boardServer serves the unwatchable kind Board, unless it is down.
type boardServer struct {
	*httptest.Server
	mapper *cluster.Mapper
	down   atomic.Bool
	writes atomic.Int64
}

func newBoardServer(t *testing.T) *boardServer {
	t.Helper()
	s := &boardServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/apis/test.dev":
			fmt.Fprint(w, `{"name": "test.dev", "versions": [{"groupVersion": "test.dev/v1", "version": "v1"}]}`)
		case s.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Method == http.MethodGet:
			fmt.Fprint(w, `{"groupVersion": "test.dev/v1", "resources": [{"name": "boards", "kind": "Board", "verbs": ["get", "create"]}]}`)
		default:
			s.writes.Add(1)
		}
	}))
	t.Cleanup(s.Close)
	var err error
	s.mapper, err = cluster.NewMapper(&rest.Config{Host: s.URL}, s.Client())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAGroupThatDoesNotAnswerIsNotTakenForAbsent(t *testing.T) {
	s, board := newBoardServer(t), schema.GroupKind{Group: "test.dev", Kind: "Board"}
	s.down.Store(true)
	s.mapper.Invalidate(board.Group)
	if _, err := s.mapper.RESTMapping(board, "v1"); err == nil || meta.IsNoMatchError(err) {
		t.Errorf("while it is down the error is %v, want the server's", err)
	}
	s.down.Store(false)
	if _, err := s.mapper.RESTMapping(board, "v1"); err != nil {
		t.Errorf("once it is back: %v", err)
	}
	if _, err := s.mapper.RESTMapping(board, "v2"); !meta.IsNoMatchError(err) {
		t.Errorf("for a version that is not served the error is %v, want no match", err)
	}
}

func TestADryRunOfAnUnwatchableKindIsNotSent(t *testing.T) {
	s := newBoardServer(t)
	client := &http.Client{Transport: s.mapper.Wrapper(s.URL)(s.Client().Transport)}
	for query, wantSent := range map[string]bool{"?dryRun=All": false, "": true} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/apis/test.dev/v1/boards"+query, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.Do(request)
		if err == nil {
			defer response.Body.Close()
		}
		if sent := s.writes.Swap(0) == 1; sent != wantSent || sent != (err == nil) {
			t.Errorf("with the query %q, sent is %v and the error is %v", query, sent, err)
		}
	}
}

func TestAMembersMapperDiscoversOnlyTheGroupsThatItIsAskedFor(t *testing.T) {
	const apps = `{"name": "apps", "versions": [{"groupVersion": "apps/v1", "version": "v1"}]}`
	documents := map[string]string{
		"/api":          `{"versions": ["v1"]}`,
		"/api/v1":       `{"groupVersion": "v1", "resources": [{"name": "services", "kind": "Service", "namespaced": true}]}`,
		"/apis":         `{"groups": [` + apps + `]}`,
		"/apis/apps":    apps,
		"/apis/apps/v1": `{"groupVersion": "apps/v1", "resources": [{"name": "deployments", "kind": "Deployment", "namespaced": true}]}`,
	}
	asked := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, documents[r.URL.Path])
	}))
	defer server.Close()
	mapper, err := cluster.NewMapperByGroup(&rest.Config{Host: server.URL}, server.Client())
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []schema.GroupKind{{Kind: "Service"}, {Group: "apps", Kind: "Deployment"}} {
		mapping, err := mapper.RESTMapping(kind, "v1")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := mapper.KindFor(mapping.Resource); got.GroupKind() != kind {
			t.Errorf("%v has the kind %v (%v), want %v", mapping.Resource, got, err, kind)
		}
	}
	var got []string
	for len(asked) > 0 {
		got = append(got, <-asked)
	}
	if want := []string{"/api/v1", "/apis/apps", "/apis/apps/v1"}; !slices.Equal(got, want) {
		t.Errorf("it asked for %v, want %v", got, want)
	}
	if got, err := mapper.KindFor(schema.GroupVersionResource{Resource: "services"}); got.Kind != "Service" {
		t.Errorf("a resource without a version has the kind %v (%v)", got, err)
	}
}
