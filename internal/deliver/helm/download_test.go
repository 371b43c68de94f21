package helm

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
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
func fetch(t *testing.T, shared *downloader, limits Limits, params string, login *corev1.Secret) string {
	t.Helper()
	_, d, err := requestOf(t, params).gather(t.Context(), holding(map[string]any{"Secret shop/login": login}), limits)
	if err != nil {
		return err.Error()
	}
	got, err := cueeval.Await(t.Context(), func() (archive, error) { return shared.get(t.Context(), d) })
	if err != nil {
		return err.Error()
	}
	loaded, err := load(got.data)
	if err != nil {
		return err.Error()
	}
	if got.staleDigest {
		return "got, with a stale digest, " + loaded.Metadata.Version
	}
	return "got " + loaded.Metadata.Version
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
			requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf("chart: {%s, version: %q, %s}", source, version, withLogin), plain), want)
		}
	}
	requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: "%s:1.2.0", %s}`, server.OCI("web"), withLogin), plain), "got 1.2.0")
	requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: db, repoURL: %q}`, server.URL), nil), "no such chart")
	requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: "%s/none.tgz?token=sesame"}`, server.URL), nil), "none.tgz answered 404")
	requireText(t, fetch(t, &downloader{}, testLimits, `chart: {source: "file:///chart.tgz"}`, nil), "must be a valid URL")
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
			requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: web, version: 1.2.0, repoURL: %q, %s}`, c.repository, withLogin), c.login), c.want)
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
		requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: %q, %s}`, registry.OCI("web"), withLogin), login), "got 1.10.0")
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
		requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: web, repoURL: %q, %s}`, repository.URL, withLogin), docker(repository.URL)), "got 1.2.0")
	})
	t.Run("the cache gives nobody what another has fetched with them", func(t *testing.T) {
		shared, chart := &downloader{}, fmt.Sprintf(`source: web, version: 1.2.0, repoURL: %q`, basic.URL)
		requireText(t, fetch(t, shared, testLimits, "chart: {"+chart+", "+withLogin+"}", docker(basic.URL)), "got 1.2.0")
		requireText(t, fetch(t, shared, testLimits, "chart: {"+chart+"}", nil), "answered 401")
	})
	requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: %q, auth: {secretRef: {name: login, namespace: other}}}`, basic.URL), nil), "is neither in")
}

func TestDownloadsHaveLimitsOfSizeAndTime(t *testing.T) {
	server, plain := publishing(t, false, nil), secretOf(corev1.SecretTypeOpaque, "insecurePlainHTTP", "true")
	repository := fmt.Sprintf(`chart: {source: web, version: 1.2.0, repoURL: %q}`, server.URL)
	small := Limits{Download: time.Minute, ArchiveBytes: 50, DecompressedBytes: 1 << 20}
	requireText(t, fetch(t, &downloader{}, small, repository, nil), "--max-http-reply-bytes")
	requireText(t, fetch(t, &downloader{}, small, fmt.Sprintf(`chart: {source: %q, %s}`, server.OCI("web"), withLogin), plain), "--max-http-reply-bytes")
	small.DecompressedBytes = 50
	requireText(t, fetch(t, &downloader{}, small, repository, nil), "--max-decompressed-bytes")

	silent := testenv.NewChartServer(t, false, func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return false
	})
	small.Download = 50 * time.Millisecond
	requireText(t, fetch(t, &downloader{}, small, fmt.Sprintf(`chart: {source: %q}`, silent.URL), nil), "did not arrive within 50ms")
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
			c, before := &downloader{}, server.Requests()
			for range 2 {
				requireText(t, fetch(t, c, testLimits, fmt.Sprintf(`{chart: {source: web, version: %s, repoURL: %q}, options: {cache: %s}}`, version, server.URL, options), nil), "got")
			}
			if got := (server.Requests() - before) / 2; got != downloads {
				t.Errorf("%s with %s was downloaded %d times, want %d", version, options, got, downloads)
			}
		}
	}
}

func TestAnArchiveMayComeWithAContentEncoding(t *testing.T) {
	chart := testenv.ChartArchive(t, "web", "1.2.0", nil)
	var twice bytes.Buffer
	zipped := gzip.NewWriter(&twice)
	_, err := zipped.Write(chart)
	testenv.Must(t, errors.Join(err, zipped.Close()))
	for name, body := range map[string][]byte{"the header names the archive's own compression": chart, "the server compresses it again": twice.Bytes()} {
		t.Run(name, func(t *testing.T) {
			server := publishing(t, false, func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, ".tgz") {
					w.Header().Set("Content-Encoding", "gzip")
				}
				return true
			})
			server.Put("/files/web-1.2.0.tgz", body)
			requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: web, version: 1.2.0, repoURL: %q}`, server.URL), nil), "got 1.2.0")
			requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: "%s/files/web-1.2.0.tgz"}`, server.URL), nil), "got 1.2.0")
		})
	}
}

func TestOnlyFullVersionsAmongTagsAreCandidates(t *testing.T) {
	plain := secretOf(corev1.SecretTypeOpaque, "insecurePlainHTTP", "true")
	for name, c := range map[string]struct{ tags, version, want string }{
		"a date is not the newest":           {tags: "1.2.3 20240101", want: "got 1.2.3"},
		"nor is it in a range":               {tags: "1.2.3 20240101", version: ">=1", want: "got 1.2.3"},
		"but it can be asked for":            {tags: "1.2.3 20240101", version: "20240101", want: "got 20240101"},
		"a short version is no candidate":    {tags: "1.2.3 1.3", want: "got 1.2.3"},
		"nor is one with a v, beside others": {tags: "1.2.3 v2.0.0", want: "got 1.2.3"},
		"it is if all have a v":              {tags: "v1.2.3 v2.0.0 20240101", want: "got v2.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			server := testenv.NewChartServer(t, false, nil)
			for tag := range strings.FieldsSeq(c.tags) {
				server.Publish(t, "web", tag, map[string]string{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: web, version: %q}", tag)})
			}
			requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: %q, version: %q, %s}`, server.OCI("web"), c.version, withLogin), plain), c.want)
		})
	}
}

func TestAChartIsFoundInAnImageIndex(t *testing.T) {
	server, plain := publishing(t, false, nil), secretOf(corev1.SecretTypeOpaque, "insecurePlainHTTP", "true")
	server.PublishImage(t, "web", "image")
	server.PublishImageIndex(t, "web", "3.0.0", "image", "1.2.0", "image")
	server.PublishImageIndex(t, "web", "nested", "3.0.0", "image")
	server.PublishImageIndex(t, "web", "images", "image")
	server.PublishImageIndex(t, "web", "long", slices.Repeat([]string{"image"}, mostManifests)...)
	for tag, want := range map[string]string{"3.0.0": "got 1.2.0", "nested": "got 1.2.0", "images": "not a Helm chart", "long": "none of the first 64 manifests"} {
		requireText(t, fetch(t, &downloader{}, testLimits, fmt.Sprintf(`chart: {source: %q, version: %q, %s}`, server.OCI("web"), tag, withLogin), plain), want)
	}
}
