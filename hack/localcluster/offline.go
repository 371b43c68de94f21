package localcluster

import (
	"errors"
	"net"
	"os"
	"slices"
	"strings"
)

// IsOffline reports whether nothing can leave loopback, because no other interface is up. hack/offline.sh arranges that.
func IsOffline() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp })
}

// UseProxy sends the HTTP requests of all programs that are started from now on to a proxy, unless they are for loopback.
func UseProxy(url string) (err error) {
	// An API server calls a Service by its name, and then connects to where the Service leads.
	for name, value := range map[string]string{"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": ".svc"} {
		err = errors.Join(err, os.Setenv(name, value), os.Setenv(strings.ToLower(name), value))
	}
	return err
}
