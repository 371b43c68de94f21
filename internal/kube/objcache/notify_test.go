package objcache

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"mizzen.dev/mizzen/internal/kube/live"
)

func TestNotifyOfChanges(t *testing.T) {
	event := func(kind, version string) string {
		return fmt.Sprintf(`{"type": %q, "object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "gate", "resourceVersion": %q}}}`, kind, version)
	}
	for name, tc := range map[string]struct {
		since string
		// streams are the server's answers, in order. It refuses any further request.
		streams       []string
		notifications int
		// from is the resource version of each request.
		from []string
	}{
		"a refused watch costs one request":       {from: []string{""}},
		"what was read is no change":              {since: "5", streams: []string{event("ADDED", "5")}, from: []string{""}},
		"a change before the watch is not missed": {since: "5", streams: []string{event("ADDED", "6")}, notifications: 1, from: []string{""}},
		"an object that was absent appears":       {streams: []string{event("ADDED", "6")}, notifications: 1, from: []string{""}},
		"a closed watch resumes where it was": {
			since: "5", streams: []string{event("ADDED", "5") + event("MODIFIED", "7"), event("BOOKMARK", "9"), event("DELETED", "12")},
			notifications: 2, from: []string{"", "7", "9", "12"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			var from []string
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				query := r.URL.Query()
				if query.Get("watch") != "true" || query.Get("fieldSelector") != "metadata.name=gate" {
					t.Errorf("got the request %s", r.URL)
				}
				from = append(from, query.Get("resourceVersion"))
				if len(from) > len(tc.streams) {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, tc.streams[len(from)-1])
			}))
			defer server.Close()
			resource := dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL}).Resource(corev1.SchemeGroupVersion.WithResource("configmaps"))
			var interest live.Interest
			interest.Name = "gate"

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			notifications := 0
			notifyOfChanges(ctx, resource.Namespace("shop"), interest, tc.since, func() { notifications++ })
			if ctx.Err() != nil || notifications != tc.notifications {
				t.Errorf("got %d notifications and %v, want %d and an end", notifications, ctx.Err(), tc.notifications)
			}
			mu.Lock()
			defer mu.Unlock()
			if diff := cmp.Diff(tc.from, from); diff != "" {
				t.Errorf("resource versions of the requests (-want +got):\n%s", diff)
			}
		})
	}
}
