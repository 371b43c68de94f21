package cli

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

func TestOnlyReadsAndDryRunsReachTheServer(t *testing.T) {
	var arrived []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { arrived = append(arrived, r.Method+" "+r.URL.RawQuery) }))
	c := http.Client{Transport: readOnly{server.Client().Transport}}
	for _, query := range []string{"", "dryRun=All"} {
		for _, method := range []string{http.MethodGet, http.MethodPatch, http.MethodPut} {
			request, err := http.NewRequestWithContext(t.Context(), method, server.URL+"?"+query, nil)
			if err != nil {
				t.Fatal(err)
			}
			if response, err := c.Do(request); err == nil {
				_ = response.Body.Close()
			}
		}
	}
	server.Close()
	if want := []string{"GET ", "GET dryRun=All", "PATCH dryRun=All", "PUT dryRun=All"}; !slices.Equal(arrived, want) {
		t.Errorf("the server got %q, want %q", arrived, want)
	}
}
