package certs

import (
	"bytes"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Target is what tells the API server to trust a certificate: Webhooks or an APIService.
type Target interface {
	watches(api kubernetes.Interface) []watched
	read(ctx context.Context, api kubernetes.Interface) (registration, error)
}

// registration is a Target as it has just been read.
type registration interface {
	// servers are what the certificate must be valid for.
	servers() (services []types.NamespacedName, hosts []string)
	bundles() [][]byte
	// publish writes the bundle wherever it differs, unless the object has changed since it was read.
	publish(ctx context.Context, bundle []byte) error
}

func carries(r registration, bundle []byte) bool {
	return !slices.ContainsFunc(r.bundles(), func(held []byte) bool { return !bytes.Equal(held, bundle) })
}

// published returns all the bundles, each distinct one once.
func published(r registration) []byte {
	bundles := r.bundles()
	slices.SortFunc(bundles, bytes.Compare)
	return bytes.Join(slices.CompactFunc(bundles, bytes.Equal), []byte("\n"))
}

// hostsOf returns the names that clients expect the certificate to have. vela-core also demands the bare name of a Service.
func hostsOf(r registration, withBareNames bool) []string {
	services, given := r.servers()
	hosts := slices.Clone(given)
	for _, service := range services {
		hosts = append(hosts, service.Name+"."+service.Namespace+".svc")
		if withBareNames {
			hosts = append(hosts, service.Name)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// watched is an object whose changes wake a Rotator.
type watched struct {
	source cache.ListerWatcher
	kind   runtime.Object
}

// watchOne selects by name, so that a role can be narrowed to the object, and no other Secret is ever held.
func watchOne(api cache.Getter, resource string, name types.NamespacedName, kind runtime.Object) watched {
	return watched{cache.NewListWatchFromClient(api, resource, name.Namespace, byName(name.Name)), kind}
}

func byName(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }
