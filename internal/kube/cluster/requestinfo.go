package cluster

import (
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

var requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// pathPrefix is the path in a server's address. A proxy may serve a cluster under one, such as /k8s/clusters/c-1.
type pathPrefix string

func pathPrefixOf(host string) pathPrefix {
	address, err := url.Parse(host)
	if err != nil || address.Host == "" {
		return "" // A bare HOST:PORT.
	}
	return pathPrefix(strings.TrimSuffix(address.Path, "/"))
}

// describe reads a request as the API server will.
func (p pathPrefix) describe(req *http.Request) *request.RequestInfo {
	address := &url.URL{Path: strings.TrimPrefix(req.URL.Path, string(p)), RawQuery: req.URL.RawQuery}
	info, err := requestInfos.NewRequestInfo(&http.Request{Method: req.Method, URL: address})
	if err != nil {
		return &request.RequestInfo{}
	}
	return info
}

// isStream reports whether a request is meant to stay open. It does not rely on the path being understood.
func isStream(req *http.Request) bool {
	query := req.URL.Query()
	return query.Get("watch") == "true" || query.Get("watch") == "1" || query.Get("follow") == "true" || req.Header.Get("Upgrade") != ""
}
