package testenv

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/tidwall/gjson"
	"oras.land/oras-go/v2/content"
)

// ChartArchive packs files as a chart. Unless they have a Chart.yaml it writes one.
func ChartArchive(t testing.TB, name, version string, files map[string]string) []byte {
	t.Helper()
	all := map[string]string{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: %s, version: %s}", name, version)}
	maps.Copy(all, files)
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		Must(t, archive.WriteHeader(&tar.Header{Name: name + "/" + path, Size: int64(len(all[path])), Mode: 0o644}))
		_, err := archive.Write([]byte(all[path]))
		Must(t, err)
	}
	Must(t, archive.Close())
	Must(t, zipped.Close())
	return buffer.Bytes()
}

// ChartServer serves charts on loopback: as a repository at its root, as archives at /files/NAME-VERSION.tgz,
// and as much of an OCI registry as a pull needs at /charts/NAME.
type ChartServer struct {
	*httptest.Server

	mu       sync.Mutex
	files    map[string][]byte
	index    map[string][]map[string]any
	requests map[string]int
}

// NewChartServer starts a server. admit, if set, sees each request first, and answers those that it does not admit.
func NewChartServer(t testing.TB, secure bool, admit func(http.ResponseWriter, *http.Request) bool) *ChartServer {
	s := &ChartServer{files: map[string][]byte{}, index: map[string][]map[string]any{}, requests: map[string]int{}}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests[r.URL.Path]++
		data, found := s.files[r.URL.Path]
		s.mu.Unlock()
		switch {
		case admit != nil && !admit(w, r):
		case !found:
			http.NotFound(w, r)
		default:
			w.Header().Set("Docker-Content-Digest", digestOf(data))
			if strings.Contains(r.URL.Path, "/manifests/") {
				w.Header().Set("Content-Type", mediaTypeOf(data))
			}
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
		}
	}))
	t.Cleanup(s.Close)
	if secure {
		s.StartTLS()
	} else {
		s.Start()
	}
	return s
}

const (
	ociManifest = "application/vnd.oci.image.manifest.v1+json"
	ociIndex    = "application/vnd.oci.image.index.v1+json"
)

func mediaTypeOf(manifest []byte) string { return gjson.GetBytes(manifest, "mediaType").Str }

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Publish adds a version of a chart.
func (s *ChartServer) Publish(t testing.TB, name, version string, files map[string]string) {
	t.Helper()
	encode := func(value map[string]any) []byte {
		data, err := json.Marshal(value)
		Must(t, err)
		return data
	}
	archive, path := ChartArchive(t, name, version, files), fmt.Sprintf("files/%s-%s.tgz", name, version)
	manifest := encode(map[string]any{"schemaVersion": 2, "mediaType": ociManifest, "layers": []any{
		map[string]any{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digestOf(archive), "size": len(archive)},
	}})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index[name] = append(s.index[name], map[string]any{
		"apiVersion": "v2", "name": name, "version": version, "urls": []string{path}, "digest": strings.TrimPrefix(digestOf(archive), "sha256:"),
	})
	var tags []string
	for _, entry := range s.index[name] {
		tags = append(tags, strings.ReplaceAll(fmt.Sprint(entry["version"]), "+", "_"))
	}
	oci := "/v2/charts/" + name
	maps.Copy(s.files, map[string][]byte{
		"/" + path: archive, "/index.yaml": encode(map[string]any{"apiVersion": "v1", "entries": s.index}),
		oci + "/tags/list": encode(map[string]any{"tags": tags}), oci + "/blobs/" + digestOf(archive): archive,
		oci + "/manifests/" + tags[len(tags)-1]: manifest, oci + "/manifests/" + digestOf(manifest): manifest,
	})
}

// PublishImage tags the manifest of a container image in a chart's OCI repository.
func (s *ChartServer) PublishImage(t testing.TB, name, tag string) {
	t.Helper()
	layer := ocispec.Descriptor{MediaType: ocispec.MediaTypeImageLayerGzip, Digest: ocispec.DescriptorEmptyJSON.Digest}
	s.putManifest(t, name, tag, ocispec.Manifest{MediaType: ociManifest, Layers: []ocispec.Descriptor{layer}})
}

// PublishImageIndex tags an image index of the manifests that have those other tags.
func (s *ChartServer) PublishImageIndex(t testing.TB, name, tag string, members ...string) {
	t.Helper()
	index := ocispec.Index{MediaType: ociIndex}
	s.mu.Lock()
	for _, member := range members {
		manifest := s.files["/v2/charts/"+name+"/manifests/"+member]
		index.Manifests = append(index.Manifests, content.NewDescriptorFromBytes(mediaTypeOf(manifest), manifest))
	}
	s.mu.Unlock()
	s.putManifest(t, name, tag, index)
}

func (s *ChartServer) putManifest(t testing.TB, name, tag string, manifest any) {
	t.Helper()
	data, err := json.Marshal(manifest)
	Must(t, err)
	s.Put("/v2/charts/"+name+"/manifests/"+tag, data)
	s.Put("/v2/charts/"+name+"/manifests/"+digestOf(data), data)
}

// Put serves data at a path, in place of whatever was there.
func (s *ChartServer) Put(path string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = data
}

// Requests counts those that have come so far.
func (s *ChartServer) Requests() (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, count := range s.requests {
		total += count
	}
	return total
}

// IndexRequests counts those for the repository's index.
func (s *ChartServer) IndexRequests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests["/index.yaml"]
}

// OCI returns the address of a chart in the registry.
func (s *ChartServer) OCI(name string) string {
	return "oci://" + s.Listener.Addr().String() + "/charts/" + name
}

// CA returns the certificate of a secure server, in PEM.
func (s *ChartServer) CA() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

// RequireLogin admits the requests that have a username and password.
func RequireLogin(username, password string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if u, p, _ := r.BasicAuth(); u == username && p == password {
			return true
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return false
	}
}
