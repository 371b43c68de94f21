package deliver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// annotationReviewed has a hash of an object as it was before the hooks, by which a later render finds their result in the tracker.
const annotationReviewed = oam.MizzenDomain + "/reviewed"

// Check stands between rendering and applying. An *apply.WaitingError from it is a wait, and no failure.
type Check interface {
	Check(ctx context.Context, group Group) error
}

// ClusterCheck is a Check that can close a whole cluster to a release. It is also asked where there is no Group: before a
// deletion, and before a Helm release begins.
type ClusterCheck interface {
	CheckCluster(ctx context.Context, cluster string) error
}

// isRelease is false for a rollback and for the Application's deletion, which no ClusterCheck holds.
func (d *Delivery) isRelease() bool {
	return d.Target.App.DeletionTimestamp.IsZero() && !d.Target.IsRollback() && d.Inventory().Annotation(inventory.AnnotationRollback) == ""
}

// CheckCluster asks each ClusterCheck whether the release may change a cluster.
func (d *Delivery) CheckCluster(ctx context.Context, cluster string) error {
	for _, check := range d.setup.Checks {
		if check, closesClusters := check.(ClusterCheck); closesClusters && d.isRelease() {
			if err := check.CheckCluster(ctx, cmp.Or(cluster, oam.LocalCluster)); err != nil {
				return err
			}
		}
	}
	return nil
}

// OperatorState looks after the state that operators generate for objects.
type OperatorState interface {
	// Receive gives its state to an object that is moving in. It comes after the record, and before the apply.
	Receive(ctx context.Context, d *Delivery, manifest apply.Manifest) error
	// IsInTransit reports whether an object is changing clusters, and so is not to be repaired.
	IsInTransit(ctx context.Context, key live.Key) (bool, error)
	// HasUnmovedState reports whether deleting an object would lose such state.
	HasUnmovedState(ctx context.Context, key live.Key) (bool, error)
}

// Group is objects of one component that are about to be written to one cluster.
type Group struct {
	Revision *revision.Revision
	// Component is empty for the objects of a policy or a step.
	Cluster, Component string
	Objects            []*unstructured.Unstructured
	// Sensitive says that they may hold a value from a Secret.
	Sensitive bool

	// OfRelease is false for the writes of a rollback, and for those that keep up what a finished run has delivered.
	OfRelease bool
	// batch is nil for a template's write, which no tracker will list.
	batch   *batch
	members []*rendered
	// recorded has the run's entries.
	recorded map[live.Key]inventory.Entry
}

// Unrecorded returns the objects that the run is about to track for the first time.
func (g Group) Unrecorded() (objects []*unstructured.Unstructured) {
	for _, member := range g.members {
		key := live.DestinationOf(member.object).Key
		_, asNamespaced := g.recorded[key]
		key.Namespace = ""
		if _, asClusterScoped := g.recorded[key]; !asNamespaced && !asClusterScoped {
			objects = append(objects, member.object)
		}
	}
	return objects
}

// IsRecorded reports whether the run has recorded this very rendering, so that any write would only be a repair.
func (g Group) IsRecorded(ctx context.Context) bool {
	if g.batch == nil {
		return false
	}
	for _, member := range g.members {
		hashes, err := g.hashesOf(ctx, member)
		if err != nil || member.job.starts() {
			return false
		}
		if same, hasManifest := g.isRecordedAs(ctx, member, hashes); !same || !hasManifest && !member.onlyIfChanged {
			return false
		}
	}
	return true
}

// Review calls review, which may change the objects, unless the run has recorded what became of this very rendering.
func (g Group) Review(ctx context.Context, review func() error) error {
	if g.batch == nil {
		return review()
	}
	hashes, known := make([]string, len(g.members)), true
	for i, member := range g.members {
		own, err := g.hashesOf(ctx, member)
		if err != nil {
			return err
		}
		hashes[i] = own[0]
		known = known && member.onlyIfChanged
		if known {
			same, hasManifest := g.isRecordedAs(ctx, member, own)
			known = same && (hasManifest || g.batch.d.Target.HasFinished()) // under apply-once it would not be written again
		}
	}
	if known {
		for _, member := range g.members {
			member.recorded = true // so it is not sent again, and drift is left to repair
		}
		return nil
	}
	if err := review(); err != nil {
		return err
	}
	for i, member := range g.members {
		if err := apply.SetAnnotation(member.object, annotationReviewed, hashes[i]); err != nil {
			return err
		}
	}
	return nil
}

// hashesOf returns the values that annotationReviewed may have for a rendering. The first is the one to write.
func (g Group) hashesOf(ctx context.Context, member *rendered) ([]string, error) {
	text, err := json.Marshal(member.object.Object)
	if err != nil {
		return nil, err
	}
	plain := fmt.Sprintf("%x", sha256.Sum256(text))[:32]
	if !member.metadata.Sensitive {
		return []string{plain}, nil
	}
	// A hook may take a Secret's value out of the object, and guesses at it could be tested against the plain hash.
	keyed, err := g.batch.d.shared.Key.Hash(ctx, annotationReviewed, plain)
	return []string{keyed, plain}, err
}

// isRecordedAs compares a rendering with the run's entry for its object. An entry that has no manifest counts as the same.
func (g Group) isRecordedAs(ctx context.Context, member *rendered, hashes []string) (same, hasManifest bool) {
	d := g.batch.d
	unreviewed, err := d.shared.Applier.Prepare(d.Target.Owner(), member.object.DeepCopy())
	entry, found := g.recorded[unreviewed.Ref.Key]
	if err != nil || !found {
		return false, false
	}
	manifest, err := d.companions.Manifest(ctx, d.Inventory().Current, entry)
	if err != nil || manifest.JSON == nil {
		return err == nil, false
	}
	reviewed := gjson.GetBytes(manifest.JSON, "metadata.annotations."+gjson.Escape(annotationReviewed)).Str
	return slices.Contains(hashes, reviewed) || manifest.Equal(unreviewed), true
}

// check takes the objects through each check in turn. A request that one stops meets no later one.
func (b *batch) check(ctx context.Context, objects []*rendered) {
	groups := b.groupsOf(objects)
	for _, check := range b.d.setup.Checks {
		for _, group := range groups {
			if request := group.members[0].request; b.errs[request] == nil {
				b.errs[request] = check.Check(ctx, *group)
			}
		}
	}
}

func (b *batch) groupsOf(objects []*rendered) (groups []*Group) {
	type groupKey struct {
		request int
		cluster string
	}
	byKey, recorded := map[groupKey]*Group{}, b.d.Inventory().Recorded()
	for _, o := range objects {
		ref := live.DestinationOf(o.object)
		if ref.IsHelmRecord() && o.metadata.HelmRelease != "" {
			continue // it is bookkeeping
		}
		key := groupKey{o.request, ref.Cluster}
		if byKey[key] == nil {
			group := &Group{Revision: b.d.Target.Revision, Cluster: cmp.Or(ref.Cluster, oam.LocalCluster), Sensitive: o.metadata.Sensitive, batch: b, recorded: recorded}
			group.OfRelease = !b.repeats && !b.undoes && !b.d.Target.HasFinished() && b.d.isRelease()
			if inventory.IsOfComponent(o.entry) {
				group.Component = o.entry.Component
			}
			byKey[key], groups = group, append(groups, group)
		}
		byKey[key].Objects, byKey[key].members = append(byKey[key].Objects, o.object), append(byKey[key].members, o)
	}
	return groups
}
