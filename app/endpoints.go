package app

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// endpoints are the plain HTTP servers. They are not the manager's, which would serve them only once it has started:
// a liveness probe could then kill the pod while it waits for its certificate, before it has said what is missing.
type endpoints []*http.Server

func (e *endpoints) serveProbes(address string, ready map[string]healthz.Checker) error {
	mux := http.NewServeMux()
	for path, checks := range map[string]map[string]healthz.Checker{"/healthz": {"ping": healthz.Ping}, "/readyz": ready} {
		handler := http.StripPrefix(path, &healthz.Handler{Checks: checks})
		mux.Handle(path, handler)
		mux.Handle(path+"/", handler)
	}
	return e.serve("--health-addr", address, mux)
}

func (e *endpoints) serveMetrics(address string) error {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	return e.serve("--metrics-addr", address, mux)
}

func (e *endpoints) serveProfiles(address string) error {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return e.serve("--profiling-addr", address, mux)
}

func (e *endpoints) serve(flag, address string, handler http.Handler) error {
	if address == "" || address == "0" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 90 * time.Second}
	*e = append(*e, server)
	klog.InfoS("Serving HTTP", "flag", flag, "address", listener.Addr().String())
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			klog.ErrorS(err, "No longer serving HTTP", "flag", flag)
		}
	}()
	return nil
}

func (e *endpoints) close() {
	for _, server := range *e {
		_ = server.Close() // The process is about to end.
	}
}
