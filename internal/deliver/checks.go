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

// Review calls review, which may change the objects, unless the run has recorded what became of this very rendering.
func (g Group) Review(ctx context.Context, review func() error) error {
	if g.batch == nil {
		return review()
	}
	hashes, known := make([]string, len(g.members)), true
	for i, member := range g.members {
		text, err := json.Marshal(member.object.Object)
		if err != nil {
			return err
		}
		plain := fmt.Sprintf("%x", sha256.Sum256(text))[:32]
		hashes[i] = plain
		// A hook may take a Secret's value out of the object, and guesses at it could be tested against the plain hash.
		if member.metadata.Sensitive {
			hashes[i], err = g.batch.d.shared.Key.Hash(ctx, annotationReviewed, plain)
			if err != nil {
				return err
			}
		}
		known = known && member.onlyIfChanged && g.isReviewed(ctx, member, hashes[i], plain)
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

func (g Group) isReviewed(ctx context.Context, member *rendered, hashes ...string) bool {
	d := g.batch.d
	unreviewed, err := d.shared.Applier.Prepare(d.Target.Owner(), member.object.DeepCopy())
	entry, found := g.recorded[unreviewed.Ref.Key]
	if err != nil || !found {
		return false
	}
	manifest, err := d.companions.Manifest(ctx, d.Inventory().Current, entry)
	if err != nil || manifest.JSON == nil {
		return err == nil && d.Target.HasFinished() // under apply-once it would not be written again
	}
	return slices.Contains(hashes, gjson.GetBytes(manifest.JSON, "metadata.annotations."+gjson.Escape(annotationReviewed)).Str) || manifest.Equal(unreviewed)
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
			if inventory.IsOfComponent(o.entry) {
				group.Component = o.entry.Component
			}
			byKey[key], groups = group, append(groups, group)
		}
		byKey[key].Objects, byKey[key].members = append(byKey[key].Objects, o.object), append(byKey[key].members, o)
	}
	return groups
}
