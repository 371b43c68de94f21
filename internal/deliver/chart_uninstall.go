package deliver

import (
	"context"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// uninstallStage says which of a release's objects may be removed.
type uninstallStage int

const (
	// removeNothing lasts until the pre-delete hooks have succeeded.
	removeNothing uninstallStage = iota
	// removeManifest lasts until the post-delete hooks have. They may need the namespace, and what other hooks have made.
	removeManifest
	removeEverything
)

// uninstall orders the removal of one Helm release around its delete hooks. How far it has got is stored on the release's
// latest record, which therefore goes last.
type uninstall struct {
	d       *Delivery
	remover *remover
	release types.NamespacedName
	// latest is the item of the latest record, stored that Secret, and record its content.
	latest *item
	stored *live.Object
	record *helm.Record
	// distrust says why the record's hooks must not run, if they must not.
	distrust error
	// manifest are the items of the release's own objects. rest are its other records, what hooks have made, and its namespace.
	manifest, rest []*item
	before, after  []helm.Hook

	stage uninstallStage
	// stopped is set once it can get no further in this reconcile.
	stopped bool
	// holdsOthers keeps objects outside the release as well, since a pre-delete hook may need any of them.
	holdsOthers bool
}

// placedRelease names a Helm release. Each cluster has its own of that name.
type placedRelease struct {
	cluster string
	name    types.NamespacedName
}

// uninstalls holds the releases that a remover removes.
type uninstalls struct {
	// unopened has the latest records of those whose turn has not come.
	unopened []*item
	open     []*uninstall
}

// findUninstalls looks for the releases of which no record is to stay.
func (r *remover) findUninstalls() *uninstalls {
	latest, versions := map[placedRelease]*item{}, map[placedRelease]int{}
	for _, it := range r.items {
		name, version, isRecord := it.Ref.HelmRecord()
		if release := (placedRelease{it.Ref.Cluster, name}); isRecord && version > versions[release] {
			latest[release], versions[release] = it, version
		}
	}
	staying := slices.Collect(maps.Keys(r.plan.Staying))
	for _, it := range r.items {
		if it.Passive {
			staying = append(staying, it.Ref.Key)
		}
	}
	for _, key := range staying {
		if name, _, isRecord := key.HelmRecord(); isRecord {
			delete(latest, placedRelease{key.Cluster, name})
		}
	}
	return &uninstalls{unopened: slices.Collect(maps.Values(latest))}
}

// runDeleteHooks advances the releases whose turn has come, and returns those of the due items that no hook holds back.
func (r *remover) runDeleteHooks(ctx context.Context, all *uninstalls, due []*item) []*item {
	for _, latest := range slices.Clone(all.unopened) {
		if !slices.Contains(due, latest) {
			continue
		}
		all.unopened = slices.DeleteFunc(all.unopened, func(other *item) bool { return other == latest })
		if u := r.openUninstall(ctx, latest); u != nil {
			all.open = append(all.open, u)
		}
	}
	known := len(r.items)
	for _, u := range all.open {
		if !u.stopped && u.stage != removeEverything {
			u.stopOn(ctx, u.advance(ctx))
		}
	}
	return slices.DeleteFunc(append(due, r.items[known:]...), func(it *item) bool {
		return it.tried || slices.ContainsFunc(all.open, func(u *uninstall) bool { return u.holds(it) })
	})
}

func (u *uninstall) holds(it *item) bool {
	switch {
	case it == u.latest:
		return u.stage != removeEverything || slices.ContainsFunc(u.rest, func(other *item) bool { return !other.done && other.Ref.GroupKind != live.NamespaceKind })
	case slices.Contains(u.manifest, it):
		return u.stage == removeNothing
	case slices.Contains(u.rest, it):
		return u.stage != removeEverything
	default:
		return u.holdsOthers
	}
}

// openUninstall returns nil for a release that has no delete hooks to run.
func (r *remover) openUninstall(ctx context.Context, latest *item) *uninstall {
	if latest.Orphan || r.d.absent.Has(latest.Ref.Cluster) || r.skipsHooks(latest) {
		return nil
	}
	u := &uninstall{d: r.d, remover: r, latest: latest}
	u.release, _, _ = latest.Ref.HelmRecord()
	if err := u.load(ctx); err != nil {
		// Which objects are the release's is not known, so its whole component waits.
		u.manifest = slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool {
			return it.Ref.Cluster != latest.Ref.Cluster || !slices.Equal(slices.Compact(slices.Clone(it.Components)), slices.Compact(slices.Clone(latest.Components)))
		})
		u.stopOn(ctx, err)
		return u
	}
	if len(u.before)+len(u.after) == 0 {
		return nil
	}
	return u
}

// skipsHooks looks at the component itself, since the records of vela-core and of earlier versions do not have the option.
func (r *remover) skipsHooks(record *item) bool {
	return slices.ContainsFunc(r.d.Target.Spec().Components, func(component v1beta1.Component) bool {
		return slices.Contains(record.Components, component.Name) && component.Properties != nil &&
			gjson.GetBytes(component.Properties.Raw, "options.skipHooks").Bool()
	})
}

// load reads the record and its hooks. It leaves the hooks empty if the record is gone, damaged or not the Application's.
func (u *uninstall) load(ctx context.Context) (err error) {
	// A cluster that has been renamed still has the release, under its new name.
	if wanted, err := u.d.shared.Applier.IsWantedUnderAlias(u.d.Client.AsApplication(ctx), u.latest.Removal); wanted || err != nil {
		return err
	}
	u.stored, err = u.d.Client.read(ctx, u.latest.Ref)
	if u.stored == nil || u.stored.Owner != u.d.Target.Owner() {
		return err
	}
	u.record, _ = helm.ReadRecord(u.stored.JSON)
	if u.record == nil {
		return nil
	}
	u.distrust = u.checkRecord(ctx)
	u.before, u.after, err = u.record.DeleteHooks()
	if err != nil && u.request() != helm.DeleteHooksSkip {
		return u.cannotRun(err)
	}
	if len(u.before)+len(u.after) > 0 {
		u.sortItems()
	}
	return nil
}

// sortItems finds the items of the release. vela-core's entries do not name it, so the record's manifest counts too.
func (u *uninstall) sortItems() {
	inManifest, listed := map[live.Key]bool{}, map[live.Key]bool{}
	for _, entry := range u.remover.plan.Trackers.Entries() {
		key, metadata := inventory.KeyOf(entry), inventory.MetadataOf(entry)
		if metadata.HelmRelease == u.release.String() && key.Cluster == u.latest.Ref.Cluster {
			inManifest[key], listed[key] = true, listed[key] || metadata.Unmanaged
		}
	}
	for _, key := range u.manifestKeys() {
		inManifest[key], listed[key] = true, false
	}
	for _, it := range u.remover.items {
		key := it.Ref.Key
		release, _, isRecord := key.HelmRecord()
		switch {
		case it == u.latest || key.Cluster != u.latest.Ref.Cluster:
		case isRecord && release == u.release, key.GroupKind == live.NamespaceKind && key.Name == u.release.Namespace:
			u.rest = append(u.rest, it)
		case listed[key]:
			// A hook may have made it after the removal was confirmed. Only what holds data is worth asking again.
			if state := u.record.Notes.Uninstall; state != nil && !state.Skipped && !holdsData(key) {
				it.Removal = it.AsRequested()
			}
			u.rest = append(u.rest, it)
		case inManifest[key]:
			u.manifest = append(u.manifest, it)
		}
	}
}

// manifestKeys gives each object of the record with its namespace and without, which spares asking for the scope of its kind.
func (u *uninstall) manifestKeys() (keys []live.Key) {
	objects, _ := u.record.Objects() // what cannot be read is still known by its entries
	for _, object := range objects {
		key := live.RefOf(object).Key
		key.Cluster = u.latest.Ref.Cluster
		clusterScoped := key
		clusterScoped.Namespace = ""
		keys = append(keys, key, clusterScoped)
	}
	return keys
}
