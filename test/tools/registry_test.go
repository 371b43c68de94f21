package tools_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"
)

// serveRegistry serves the addons of testdata and of MIZZEN_VELA_ADDONS as a Helm repository on loopback, and returns its URL.
func (s *site) serveRegistry() string {
	s.Helper()
	files, err := filepath.Glob("testdata/*/*/metadata.yaml")
	s.must(err)
	if catalog := os.Getenv("MIZZEN_VELA_ADDONS"); catalog != "" {
		official, err := filepath.Glob(filepath.Join(catalog, "*", "metadata.yaml"))
		s.must(err)
		files = append(files, official...)
	}
	mux, index := http.NewServeMux(), repo.NewIndexFile()
	for _, file := range files {
		text, err := os.ReadFile(file)
		s.must(err)
		var addon struct{ Name, Version string }
		s.must(yaml.Unmarshal(text, &addon))
		archive := addon.Name + "-" + addon.Version + ".tgz"
		s.must(index.MustAdd(&helmchart.Metadata{Name: addon.Name, Version: addon.Version}, archive, "", ""))
		mux.HandleFunc("GET /"+archive, func(w http.ResponseWriter, _ *http.Request) {
			if err := pack(w, addon.Name, filepath.Dir(file)); err != nil {
				s.Error(err)
			}
		})
	}
	index.SortEntries()
	text, err := yaml.Marshal(index)
	s.must(err)
	mux.HandleFunc("GET /index.yaml", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "%s", text) })
	server := httptest.NewServer(mux)
	s.Cleanup(server.Close)
	return server.URL
}

func pack(out io.Writer, name, folder string) error {
	compressed := gzip.NewWriter(out)
	archive, files := tar.NewWriter(compressed), os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name + "/" + path, Mode: 0o600, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	return errors.Join(err, archive.Close(), compressed.Close())
}
