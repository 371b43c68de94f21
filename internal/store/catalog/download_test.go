package catalog

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestADownloadGivesAwayNoToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/echo":
			fmt.Fprintf(w, "a: *referer%d", len(r.Referer()))
		case "/broken-redirect":
			w.Header().Set("Location", "/%zz?token=sesame")
			w.WriteHeader(http.StatusFound)
		case "/broken-secret":
			fmt.Fprint(w, "apiVersion: v1\nkind: Secret\nstringData: {password: *sesame}")
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{"/moved": "referer0", "/broken-redirect": "302", "/broken-secret": "withheld"} {
		_, err := download(t.Context(), server.URL+path+"?token=sesame", 1<<10)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v, want an error with %q and no token", path, err, want)
		}
	}
}
