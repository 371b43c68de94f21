package cluster_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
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
