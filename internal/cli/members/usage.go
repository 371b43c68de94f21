package members

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// trackerPageItems is small since one tracker can be a megabyte.
const trackerPageItems = 100

// objectsByApp has the objects of each Application, as "apps/v1 Deployment shop/web" under "shop/front".
type objectsByApp map[string]sets.Set[string]

func (h objectsByApp) add(application string, objects ...string) {
	if h[application] == nil {
		h[application] = sets.New[string]()
	}
	h[application].Insert(objects...)
}

func (h objectsByApp) applications() []string { return slices.Sorted(maps.Keys(h)) }

// usage says which clusters the trackers list objects on.
type usage struct {
	byCluster  map[string]objectsByApp
	unreadable []unreadableTracker
}

// unreadableTracker may list objects of any cluster.
type unreadableTracker struct {
	name, application string
	err               error
}

func (u unreadableTracker) String() string {
	return fmt.Sprintf("tracker %s of %s cannot be read: %v", u.name, u.application, u.err)
}

// usage reads every tracker, whatever its shard, type or Application's state.
func (r *Registry) usage(ctx context.Context) (*usage, error) {
	u := &usage{byCluster: map[string]objectsByApp{}}
	for next, more := "", true; more; more = next != "" {
		var page v1beta1.ResourceTrackerList
		if err := r.Client.List(ctx, &page, client.Limit(trackerPageItems), client.Continue(next)); meta.IsNoMatchError(err) {
			return u, nil // the server has said that it has no such kind
		} else if err != nil {
			return nil, fmt.Errorf("listing trackers: %w", err)
		}
		for i := range page.Items {
			u.add(&page.Items[i])
		}
		next = page.Continue
	}
	return u, nil
}

func (u *usage) add(t *v1beta1.ResourceTracker) {
	application := "tracker " + t.Name
	if owner := live.OwnerOf(t.Labels); owner.Name != "" {
		application = owner.String()
	}
	entries, err := tracker.EntriesOf(t, inspect.DecompressedBytes)
	if err != nil {
		u.unreadable = append(u.unreadable, unreadableTracker{t.Name, application, err})
	}
	for _, entry := range entries {
		name := cmp.Or(entry.Cluster, oam.LocalCluster)
		if u.byCluster[name] == nil {
			u.byCluster[name] = objectsByApp{}
		}
		u.byCluster[name].add(application, fmt.Sprintf("%s %s %s", entry.APIVersion, entry.Kind, path.Join(entry.Namespace, entry.Name)))
	}
}

// mayBeOn returns what is on a cluster, with a line for each tracker that may hide more.
func (u *usage) mayBeOn(name string) objectsByApp {
	all := objectsByApp{}
	for application, objects := range u.byCluster[name] {
		all[application] = objects.Clone()
	}
	for _, t := range u.unreadable {
		all.add(t.application, fmt.Sprintf("perhaps objects of tracker %s, which could not be read", t.name))
	}
	return all
}
