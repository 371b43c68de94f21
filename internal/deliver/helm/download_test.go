package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/test/testenv"
)

var testLimits = Limits{Download: time.Minute, ArchiveBytes: 1 << 20, DecompressedBytes: 1 << 20}

// requestOf reads the inputs of a call that the Application shop/app makes.
func requestOf(t *testing.T, text string) request {
	t.Helper()
	var params Params
	testenv.Must(t, yaml.Unmarshal([]byte(text), &params))
	req, err := newRequest(WithCaller(t.Context(), Caller{App: types.NamespacedName{Namespace: "shop", Name: "app"}}), params)
	testenv.Must(t, err)
	return req
}

// holding is a cluster with those objects, by the text of their key.
func holding(objects map[string]any) Reader {
	return func(_ context.Context, ref live.Ref) (*live.Object, error) {
		if objects[ref.String()] == nil {
			return nil, nil
		}
		encoded, err := json.Marshal(objects[ref.String()])
		return &live.Object{JSON: encoded}, err
	}
}

func secretOf(secretType corev1.SecretType, pairs ...string) *corev1.Secret {
	secret := &corev1.Secret{Type: secretType, Data: map[string][]byte{}}
	for i := 0; i < len(pairs); i += 2 {
		secret.Data[pairs[i]] = []byte(pairs[i+1])
	}
	return secret
}

// fetch returns the version that it got, or the error.
func fetch(t *testing.T, c *cache, limits Limits, params string, login *corev1.Secret) string {
	t.Helper()
	req, d := requestOf(t, params), download{limits: limits}
	var err error
	d.location, err = req.Chart.locate()
	if err == nil {
		d.credentials, err = req.credentials(t.Context(), holding(map[string]any{"Secret shop/login": login}), d.url)
	}
	for err == nil {
		var archive []byte
		archive, err = c.get(t.Context(), d, req.Options.Cache)
		if slow, is := errors.AsType[*cueeval.SlowError](err); is {
			<-slow.Done
			err = nil
		} else if err == nil {
			loaded, err := load(archive)
			testenv.Must(t, err)
			return "got " + loaded.Metadata.Version
		}
	}
	return err.Error()
}

func requireText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || strings.Contains(got, "sesame") {
		t.Errorf("got %q, want %q in it and nothing secret", got, want)
	}
}

func publishing(t *testing.T, secure bool, admit func(http.ResponseWriter, *http.Request) bool) *testenv.ChartServer {
	server := testenv.NewChartServer(t, secure, admit)
	for _, version := range []string{"1.9.0", "1.10.0+build", "2.0.0-rc.1", "1.2.0"} {
		server.Publish(t, "web", version, nil)
	}
	return server
}

const withLogin = "auth: {secretRef: {name: login}}"

func TestVersionsAreChosenAsHelmDoes(t *testing.T) {
	server, plain := publishing(t, false, nil), secretOf(corev1.SecretTypeOpaque, "insecurePlainHTTP", "true")
	for _, source := range []string{
		fmt.Sprintf("source: web, repoURL: %q", server.URL),
		fmt.Sprintf("source: %q", server.OCI("web")),
		fmt.Sprintf("source: web, repoURL: %q", server.OCI("")),
	} {
		for version, want := range map[string]string{
			"": "got 1.10.0+build", "latest": "got 1.10.0+build", "1.10.0+build": "got 1.10.0+build",
			"~1.9": "got 1.9.0", "2.0.0-rc.1": "got 2.0.0-rc.1", "^3": `none of its 4 versions matches "^3"`,
		} {
			requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf("chart: {%s, version: %q, %s}", source, version, withLogin), plain), want)
		}
	}
	requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: "%s:1.2.0", %s}`, server.OCI("web"), withLogin), plain), "got 1.2.0")
	requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: db, repoURL: %q}`, server.URL), nil), "no such chart")
	requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: "%s/none.tgz?token=sesame"}`, server.URL), nil), "none.tgz answered 404")
	requireText(t, fetch(t, &cache{}, testLimits, `chart: {source: "file:///chart.tgz"}`, nil), "must be a valid URL")
}

func TestCredentials(t *testing.T) {
	basic := publishing(t, false, testenv.RequireLogin("me", "sesame"))
	bearer := publishing(t, true, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusForbidden)
			return false
		}
		return true
	})
	docker := func(host string) *corev1.Secret {
		return secretOf(corev1.SecretTypeDockerConfigJson, corev1.DockerConfigJsonKey, fmt.Sprintf(`{"auths": {%q: {"auth": "bWU6c2VzYW1l"}}}`, host))
	}
	opaque := func(pairs ...string) *corev1.Secret { return secretOf(corev1.SecretTypeOpaque, pairs...) }
	for name, c := range map[string]struct {
		repository string
		login      *corev1.Secret
		want       string
	}{
		"a password":                 {basic.URL, secretOf(corev1.SecretTypeBasicAuth, "username", "me", "password", "sesame"), "got 1.2.0"},
		"a wrong password":           {basic.URL, opaque("username", "me", "password", "not-sesame"), "answered 401"},
		"a line break":               {basic.URL, opaque("username", "me", "password", "sesame\n"), "line break"},
		"a Docker configuration":     {basic.URL, docker(basic.URL + "/v1/"), "got 1.2.0"},
		"another host's entry":       {basic.URL, docker("example.com"), "no entry for 127.0.0.1"},
		"a token":                    {bearer.URL, opaque("token", "sesame", "caFile", bearer.CA()), "got 1.2.0"},
		"an unknown authority":       {bearer.URL, opaque("token", "sesame"), "certificate"},
		"a token in the clear":       {basic.URL, opaque("token", "sesame"), "only over HTTPS"},
		"a token to anyone":          {bearer.URL, opaque("token", "sesame", "insecureSkipTLS", "true"), "verified certificate"},
		"no verification":            {bearer.URL, opaque("insecureSkipTLS", "true"), "answered 403"},
		"a broken client pair":       {bearer.URL, secretOf(corev1.SecretTypeTLS, "tls.crt", "x", "tls.key", "sesame"), "not a pair in PEM"},
		"a service account's secret": {bearer.URL, secretOf(corev1.SecretTypeServiceAccountToken, "token", "sesame"), "its type"},
		"a registry":                 {basic.OCI(""), opaque("username", "me", "password", "sesame", "insecurePlainHTTP", "true"), "got 1.2.0"},
		"a registry that refuses":    {basic.OCI(""), opaque("username", "me", "password", "not-sesame", "insecurePlainHTTP", "true"), "answered 401"},
	} {
		t.Run(name, func(t *testing.T) {
			requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: web, version: 1.2.0, repoURL: %q, %s}`, c.repository, withLogin), c.login), c.want)
		})
	}
	t.Run("a registry sends for a token", func(t *testing.T) {
		tokens := testenv.NewChartServer(t, false, testenv.RequireLogin("me", "sesame"))
		tokens.Put("/token", []byte(`{"token": "granted"}`))
		registry := publishing(t, false, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") == "Bearer granted" {
				return true
			}
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="charts"`, tokens.URL))
			w.WriteHeader(http.StatusUnauthorized)
			return false
		})
		login := opaque("username", "me", "password", "sesame", "insecurePlainHTTP", "true")
		requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: %q, %s}`, registry.OCI("web"), withLogin), login), "got 1.10.0")
	})
	t.Run("they stay with the repository's host", func(t *testing.T) {
		elsewhere := publishing(t, false, func(_ http.ResponseWriter, r *http.Request) bool {
			if got := r.Header.Get("Authorization"); got != "" {
				t.Errorf("another host got %s", got)
			}
			return true
		})
		repository := testenv.NewChartServer(t, false, testenv.RequireLogin("me", "sesame"))
		repository.Put("/index.yaml", fmt.Appendf(nil, "entries: {web: [{version: 1.2.0, urls: [%q]}]}", elsewhere.URL+"/files/web-1.2.0.tgz"))
		requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: web, repoURL: %q, %s}`, repository.URL, withLogin), docker(repository.URL)), "got 1.2.0")
	})
	t.Run("the cache gives nobody what another has fetched with them", func(t *testing.T) {
		shared, chart := &cache{}, fmt.Sprintf(`source: web, version: 1.2.0, repoURL: %q`, basic.URL)
		requireText(t, fetch(t, shared, testLimits, "chart: {"+chart+", "+withLogin+"}", docker(basic.URL)), "got 1.2.0")
		requireText(t, fetch(t, shared, testLimits, "chart: {"+chart+"}", nil), "answered 401")
	})
	requireText(t, fetch(t, &cache{}, testLimits, fmt.Sprintf(`chart: {source: %q, auth: {secretRef: {name: login, namespace: other}}}`, basic.URL), nil), "is neither in")
}

func TestDownloadsAreBoundedAndChecked(t *testing.T) {
	server, plain := publishing(t, false, nil), secretOf(corev1.SecretTypeOpaque, "insecurePlainHTTP", "true")
	repository := fmt.Sprintf(`chart: {source: web, version: 1.2.0, repoURL: %q}`, server.URL)
	small := Limits{Download: time.Minute, ArchiveBytes: 50, DecompressedBytes: 1 << 20}
	requireText(t, fetch(t, &cache{}, small, repository, nil), "--max-http-reply-bytes")
	requireText(t, fetch(t, &cache{}, small, fmt.Sprintf(`chart: {source: %q, %s}`, server.OCI("web"), withLogin), plain), "--max-http-reply-bytes")
	small.DecompressedBytes = 50
	requireText(t, fetch(t, &cache{}, small, repository, nil), "--max-decompressed-bytes")

	server.Put("/files/web-1.2.0.tgz", testenv.ChartArchive(t, "web", "6.6.6", nil))
	requireText(t, fetch(t, &cache{}, testLimits, repository, nil), "does not have the digest")

	silent := testenv.NewChartServer(t, false, func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return false
	})
	small.Download = 50 * time.Millisecond
	requireText(t, fetch(t, &cache{}, small, fmt.Sprintf(`chart: {source: %q}`, silent.URL), nil), "did not arrive within 50ms")
}

func TestTheCacheHonoursItsOptions(t *testing.T) {
	server := publishing(t, false, nil)
	for options, want := range map[string]map[string]int{
		"{}":                 {"1.2.0": 1, "latest": 1},
		`{ttl: "0"}`:         {"1.2.0": 2, "latest": 2},
		"{mutableTTL: 0s}":   {"1.2.0": 1, "latest": 2},
		"{immutableTTL: 0s}": {"1.2.0": 2, "latest": 1},
	} {
		for version, downloads := range want {
			c, before := &cache{}, server.Requests()
			for range 2 {
				requireText(t, fetch(t, c, testLimits, fmt.Sprintf(`{chart: {source: web, version: %s, repoURL: %q}, options: {cache: %s}}`, version, server.URL, options), nil), "got")
			}
			if got := (server.Requests() - before) / 2; got != downloads {
				t.Errorf("%s with %s was downloaded %d times, want %d", version, options, got, downloads)
			}
		}
	}
	c := &cache{}
	for i := range byte(5) {
		entry, _ := c.find(digest{i}, time.Hour, func() ([]byte, error) { return make([]byte, cacheBytes/4), nil })
		<-entry.done
	}
	if len(c.entries) != 3 || c.entries[digest{1}] != nil {
		t.Errorf("the cache holds %d entries, want the 3 newest", len(c.entries))
	}
}

func TestALargeIndexIsReadInPart(t *testing.T) {
	entry := func(name, version string) string {
		return fmt.Sprintf("  %s:\n  - description: |\n      web:\n\n      more\n    urls:\n    - %s.tgz\n    version: %s\n", name, name, version)
	}
	var index bytes.Buffer
	index.WriteString("apiVersion: v1\nentries:\n" + entry("broken", "[") + entry("web", "1.0.0"))
	for index.Len() <= wholeIndexBytes {
		index.WriteString(entry(fmt.Sprintf("web%d", index.Len()), "9.0.0"))
	}
	got, err := findEntry(index.Bytes(), "web", "")
	if err != nil || got.Version != "1.0.0" || got.URLs[0] != "web.tgz" {
		t.Errorf("got %+v, %v", got, err)
	}
}
