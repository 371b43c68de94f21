package helm

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/test/testenv"
)

func inRepository(server *testenv.ChartServer, name, version, more string) string {
	return fmt.Sprintf(`chart: {source: %s, version: %q, repoURL: %q, %s}`, name, version, server.URL, more)
}

func requireIndexRequests(t *testing.T, server *testenv.ChartServer, want int) {
	t.Helper()
	if got := server.IndexRequests(); got != want {
		t.Errorf("the index was fetched %d times, want %d", got, want)
	}
}

func TestARepositorysChartsShareItsIndexAndItsSlots(t *testing.T) {
	const charts, mostTransfersPerHost = 20, 6
	var inFlight, excess atomic.Int32
	full := make(chan struct{})
	markFull := sync.OnceFunc(func() { close(full) })
	server := testenv.NewChartServer(t, false, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			if inFlight.Add(1) > mostTransfersPerHost {
				excess.Add(1)
			}
			defer inFlight.Add(-1)
			<-full
		}
		return true
	})
	t.Cleanup(markFull)
	for i := range charts {
		server.Publish(t, fmt.Sprint("web", i), "1.0.0", nil)
	}
	shared := &downloader{}
	var all sync.WaitGroup
	for i := range charts {
		all.Go(func() {
			requireText(t, fetch(t, shared, testLimits, inRepository(server, fmt.Sprint("web", i), []string{"1.0.0", "^1"}[i%2], ""), nil), "got 1.0.0")
		})
	}
	testenv.Eventually(t, "all downloads to have begun, and the host's slots to be taken", func() error {
		shared.archives.mu.Lock()
		defer shared.archives.mu.Unlock()
		if len(shared.archives.entries) < charts || inFlight.Load() < mostTransfersPerHost {
			return fmt.Errorf("%d have begun, and %d are at the server", len(shared.archives.entries), inFlight.Load())
		}
		return nil
	})
	other := publishing(t, false, nil)
	requireText(t, fetch(t, shared, testLimits, inRepository(other, "web", "1.2.0", ""), nil), "got 1.2.0")
	markFull()
	all.Wait()
	requireIndexRequests(t, server, 1)
	if excess.Load() > 0 {
		t.Errorf("the server had more than %d transfers at once", mostTransfersPerHost)
	}
}

func TestASharedIndexHidesNoNewChart(t *testing.T) {
	server, shared := publishing(t, false, nil), &downloader{}
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.2.0", ""), nil), "got 1.2.0")
	server.Publish(t, "web", "3.0.0", nil)
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "3.0.0", ""), nil), "got 3.0.0")
	requireIndexRequests(t, server, 2)
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "4.0.0", ""), nil), "none of its 5 versions")
	requireIndexRequests(t, server, 3)

	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.9.0", ""), nil), "got 1.9.0")
	requireIndexRequests(t, server, 3)

	server.Publish(t, "web", "3.1.0", nil)
	server.Publish(t, "db", "1.0.0", nil)
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "^3", ""), nil), "got 3.1.0")
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "db", "", ""), nil), "got 1.0.0")
	requireIndexRequests(t, server, 4)
}

func TestAnIndexIsSharedOnlyWithTheSameCredentials(t *testing.T) {
	server, shared := publishing(t, false, testenv.RequireLogin("me", "sesame")), &downloader{}
	login := func(password string) *corev1.Secret {
		return secretOf(corev1.SecretTypeBasicAuth, "username", "me", "password", password)
	}
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.2.0", withLogin), login("sesame")), "got 1.2.0")
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.9.0", ""), nil), "index.yaml answered 401")
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.9.0", withLogin), login("wrong")), "index.yaml answered 401")
	requireIndexRequests(t, server, 3)
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.9.0", withLogin), login("sesame")), "got 1.9.0")
	requireIndexRequests(t, server, 3)
}

func TestAStaleDigestIsOnlyNoted(t *testing.T) {
	server, shared := publishing(t, false, nil), &downloader{}
	server.Put("/files/web-1.2.0.tgz", testenv.ChartArchive(t, "web", "1.2.0", map[string]string{"README.md": "packed again"}))
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.2.0", ""), nil), "got, with a stale digest, 1.2.0")

	// Here it is our copy of the index that is stale, and not the repository's.
	server.Put("/files/web-1.9.0.tgz", testenv.ChartArchive(t, "web", "1.9.0", map[string]string{"README.md": "packed again"}))
	server.Put("/index.yaml", []byte("entries: {web: [{version: 1.9.0, urls: [files/web-1.9.0.tgz]}]}"))
	requireText(t, fetch(t, shared, testLimits, inRepository(server, "web", "1.9.0", ""), nil), "got 1.9.0")
}
