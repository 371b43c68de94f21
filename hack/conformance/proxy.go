package main

import (
	"crypto/tls"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"mizzen.dev/mizzen/hack/localcluster"
)

//go:embed standins
var standIns embed.FS

// The specs name these servers. A stand-in answers for each, behind a proxy that forwards nothing.
const podinfoHost, crossplaneHost, gistHost, webhookHost = "stefanprodan.github.io", "charts.crossplane.io", "gist.githubusercontent.com", "kubevela.io"

var hosts = []string{podinfoHost, crossplaneHost, gistHost, webhookHost}

// startProxy serves the stand-ins, and makes every program that is started later use and trust them.
func startProxy(dir string) (stop func(), err error) {
	handler, err := standInHandler(dir)
	if err != nil {
		return nil, err
	}
	made, err := localcluster.NewServingCertificate(hosts...)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(made.Cert, made.Key)
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	proxy := httptest.NewServer(tunnelTo(server.Listener.Addr().String()))

	ca := filepath.Join(dir, "stand-ins.crt")
	return func() {
		proxy.Close()
		server.Close()
	}, errors.Join(os.WriteFile(ca, made.CA, 0o600), os.Setenv("SSL_CERT_FILE", ca), localcluster.UseProxy(proxy.URL))
}

// tunnelTo connects whoever asks for one of hosts to the one address, and refuses all else.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodConnect || !slices.Contains(hosts, req.URL.Hostname()) {
			slog.Info("Refused a request", "host", req.Host)
			http.Error(w, "this proxy forwards nothing", http.StatusBadGateway)
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		// However either side ends, the other is closed.
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, client)
		}()
		_, _ = io.Copy(client, server)
	}
}

func standInHandler(dir string) (http.Handler, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+webhookHost+"/", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET "+gistHost+"/", func(w http.ResponseWriter, req *http.Request) {
		http.ServeFileFS(w, req, standIns, "standins/"+path.Base(req.URL.Path))
	})
	for _, chart := range []struct {
		host, path, name string
		versions         []string
	}{
		{podinfoHost, "/podinfo", "podinfo", []string{"6.11.0", "6.11.1"}},
		{crossplaneHost, "/stable", "crossplane", []string{"1.19.1"}},
	} {
		folder := filepath.Join(dir, "charts", chart.name)
		if err := writeRepository(folder, "https://"+chart.host+chart.path, chart.name, chart.versions); err != nil {
			return nil, fmt.Errorf("packing the stand-in for %s: %w", chart.name, err)
		}
		mux.Handle("GET "+chart.host+chart.path+"/", http.StripPrefix(chart.path, http.FileServer(http.Dir(folder))))
	}
	return mux, nil
}

// writeRepository writes a Helm repository that has the stand-in chart under a name, in each of some versions.
func writeRepository(folder, url, name string, versions []string) error {
	var files []*archive.BufferedFile
	for _, file := range []string{"Chart.yaml", "values.yaml", "templates/server.yaml"} {
		data, err := fs.ReadFile(standIns, "standins/chart/"+file)
		if err != nil {
			return err
		}
		files = append(files, &archive.BufferedFile{Name: file, Data: data})
	}
	chart, err := loader.LoadFiles(files)
	if err != nil {
		return err
	}
	for _, version := range versions {
		chart.Metadata.Name, chart.Metadata.Version = name, version
		if _, err := chartutil.Save(chart, folder); err != nil {
			return err
		}
	}
	index, err := repo.IndexDirectory(folder, url)
	if err != nil {
		return err
	}
	index.SortEntries()
	return index.WriteFile(filepath.Join(folder, "index.yaml"), 0o600)
}
