package objcache

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
)

// versionLifetime is how long templates may go on seeing the hub cluster's version from before its upgrade.
const versionLifetime = 5 * time.Minute

// members holds a view for each connection, so that nothing cached before an outage is used after it.
type members struct {
	fleet *cluster.Fleet
	// warm holds the names of the members whose present connection WarmUp has seen to.
	warm sync.Map

	mu    sync.Mutex
	views map[*cluster.Connection]*view
	// startView is nil until the Cluster is started.
	startView func(*view)
}

func (m *members) start(ctx context.Context, served subscriber) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.startView = func(v *view) {
		ctx, stop := context.WithCancel(ctx)
		context.AfterFunc(v.connection.Lifetime(), stop)
		v.start(ctx, served)
	}
	for _, v := range m.views {
		m.startView(v)
	}
}

func (m *members) viewOf(name string) (*view, error) {
	connection, err := m.fleet.Connect(name)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if v := m.views[connection]; v != nil {
		return v, nil
	}
	v, err := newView(connection.Config, connection.HTTP, connection.Mapper)
	if err != nil {
		return nil, err
	}
	v.connection, m.views[connection] = connection, v
	context.AfterFunc(connection.Lifetime(), func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.views, connection)
	})
	if m.startView != nil {
		m.startView(v)
	}
	return v, nil
}

// Reach gives the Cluster its members. It must be called before any read. A nil fleet is none.
func (c *Cluster) Reach(fleet *cluster.Fleet) {
	c.members.fleet, c.members.views = fleet, map[*cluster.Connection]*view{}
}

// Fleet returns the members. Its methods also work when it is nil.
func (c *Cluster) Fleet() *cluster.Fleet { return c.members.fleet }

func (c *Cluster) viewOf(name string) (*view, error) {
	if live.ClusterName(name) == "" {
		return c.local, nil
	}
	return c.members.viewOf(name)
}

// Discovery returns the hub cluster's discovery client.
func (c *Cluster) Discovery() discovery.DiscoveryInterface { return c.local.discovery }

// DiscoveryOf returns a cluster's discovery client.
func (c *Cluster) DiscoveryOf(name string) (discovery.DiscoveryInterface, error) {
	v, err := c.viewOf(name)
	if err != nil {
		return nil, err
	}
	return v.discovery, nil
}

// MetadataOf returns a client that reads only the metadata of a cluster's objects.
func (c *Cluster) MetadataOf(name string) (metadata.Interface, error) {
	v, err := c.viewOf(name)
	if err != nil {
		return nil, err
	}
	return v.metadata, nil
}

// MapperOf returns a cluster's mapper.
func (c *Cluster) MapperOf(name string) (meta.RESTMapper, error) {
	v, err := c.viewOf(name)
	if err != nil {
		return nil, err
	}
	return v.mapper, nil
}

type localVersion struct {
	mu     sync.Mutex
	info   *version.Info
	readAt time.Time
}

// Version returns the version of a cluster's API server.
func (c *Cluster) Version(name string) (version.Info, error) {
	if live.ClusterName(name) != "" {
		connection, err := c.Fleet().Connect(name)
		if err != nil {
			return version.Info{}, err
		}
		return connection.Version(), nil
	}
	known := &c.version
	known.mu.Lock()
	defer known.mu.Unlock()
	if time.Since(known.readAt) > versionLifetime {
		info, err := c.local.discovery.ServerVersion()
		if err != nil {
			return version.Info{}, fmt.Errorf("reading the cluster's version: %w", err)
		}
		known.info, known.readAt = info, time.Now()
	}
	return *known.info, nil
}
