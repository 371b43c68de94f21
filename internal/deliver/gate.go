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

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/lifecycle"
	"mizzen.dev/mizzen/internal/operator"
)

// annotationReviewed has a hash of an object as it was before the hooks, by which a later render finds their result in the tracker.
const annotationReviewed = oam.MizzenDomain + "/reviewed"

// Gate is what stands between rendering and the cluster. An *apply.HeldError from it is a wait, and no failure.
type Gate interface {
	// Reviews reports whether Review may have anything to do.
	Reviews(ctx context.Context) bool
	// Review lets hooks change or refuse objects. sensitive says that they may hold a value from a Secret.
	Review(ctx context.Context, resources lifecycle.Resources, sensitive bool) error
	// AwaitOperator returns nil once the operator of an object, if it has a registered one, is ready for it.
	AwaitOperator(ctx context.Context, object *unstructured.Unstructured) error
	// Receive gives its state to an object that is moving in. It comes after the record, and before the apply.
	Receive(ctx context.Context, manifest apply.Manifest) error
	// IsInTransit reports whether an object is changing hands, and so is not to be repaired.
	IsInTransit(ctx context.Context, key live.Key) (bool, error)
	// HasUnmovedState reports whether deleting an object would lose state that its operator has generated.
	HasUnmovedState(ctx context.Context, key live.Key) (bool, error)
	// Release is the work of a move-state step. It says what that still waits for.
	Release(ctx context.Context, route operator.Route) (waiting string, err error)
	// RequestRestart is the work of a restart-workflow step. when is a value of the restart annotation.
	RequestRestart(ctx context.Context, when string) error
}

// review passes the objects of each component and cluster through the hooks.
func (b *batch) review(ctx context.Context, parcels []*parcel) {
	if len(parcels) == 0 || !b.Gate.Reviews(ctx) {
		return
	}
	recorded := b.recorded()
	// A Helm release's record is bookkeeping.
	parcels = slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return live.RefOf(p.object).IsHelmRecord() && p.notes.Release != "" })
	for len(parcels) > 0 {
		first := parcels[0]
		isSibling := func(p *parcel) bool {
			return p.order == first.order && live.DestinationOf(p.object).Cluster == live.DestinationOf(first.object).Cluster
		}
		group := slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return !isSibling(p) })
		if parcels = slices.DeleteFunc(parcels, isSibling); b.errs[first.order] == nil {
			b.errs[first.order] = b.reviewTogether(ctx, group, recorded)
		}
	}
}

func (b *batch) reviewTogether(ctx context.Context, group []*parcel, recorded map[live.Key]v1beta1.ManagedResource) error {
	resources := lifecycle.Resources{Cluster: cmp.Or(live.DestinationOf(group[0].object).Cluster, oam.LocalCluster)}
	if group[0].entry.Creator != creatorPolicy {
		resources.Component = group[0].entry.Component
	}
	hashes, known := make([]string, len(group)), true
	for i, p := range group {
		text, err := json.Marshal(p.object.Object)
		if err != nil {
			return err
		}
		plain := fmt.Sprintf("%x", sha256.Sum256(text))[:32]
		// A hook may take a Secret's value out of the object, and guesses at it could be tested against the plain hash.
		if hashes[i] = plain; p.notes.Sensitive {
			if hashes[i], err = b.shared.Key.Hash(ctx, annotationReviewed, plain); err != nil {
				return err
			}
		}
		known = known && p.again && b.isReviewed(ctx, p, recorded, hashes[i], plain)
		resources.Objects = append(resources.Objects, p.object)
	}
	if known {
		for _, p := range group {
			p.recorded = true // so it is not sent again, and drift is left to repair
		}
		return nil
	}
	if err := b.Gate.Review(ctx, resources, group[0].notes.Sensitive); err != nil {
		return err
	}
	for i, p := range group {
		if err := apply.SetAnnotation(p.object, annotationReviewed, hashes[i]); err != nil {
			return err
		}
	}
	return nil
}

// isReviewed reports whether the run has recorded what became of this very rendering, under any of its hashes.
func (b *batch) isReviewed(ctx context.Context, p *parcel, recorded map[live.Key]v1beta1.ManagedResource, hashes ...string) bool {
	rendered, err := b.shared.Applier.Prepare(b.owner(), p.object.DeepCopy())
	entry, found := recorded[rendered.Ref.Key]
	if err != nil || !found {
		return false
	}
	manifest, err := b.recordedManifest(ctx, b.Ledger.Current(b.Run), entry)
	if run := b.App.Status.Workflow; err != nil || manifest.JSON == nil {
		return err == nil && run != nil && run.Finished // under apply-once it would not be written again
	}
	return slices.Contains(hashes, gjson.GetBytes(manifest.JSON, "metadata.annotations."+gjson.Escape(annotationReviewed)).Str) || manifest.Equal(rendered)
}

// awaitOperators comes before the dry run, which needs the kind. What the run has recorded has been through it.
func (b *batch) awaitOperators(ctx context.Context, parcels []*parcel) {
	recorded := b.recorded()
	for _, p := range parcels {
		key := live.DestinationOf(p.object).Key
		_, asNamespaced := recorded[key]
		key.Namespace = ""
		if _, asClusterScoped := recorded[key]; !asNamespaced && !asClusterScoped && b.errs[p.order] == nil {
			b.errs[p.order] = b.Gate.AwaitOperator(ctx, p.object)
		}
	}
}

// resumeMoves has an object sent although it is recorded, if its move may have been cut short. Repair would leave it alone.
func (b *batch) resumeMoves(ctx context.Context, parcels []*parcel) {
	if run := b.App.Status.Workflow; run == nil || run.Finished || b.restoring {
		return
	}
	for _, p := range parcels {
		if key := live.DestinationOf(p.object).Key; p.again && key.Group != "" {
			inTransit, err := b.Gate.IsInTransit(ctx, key)
			p.again = !inTransit && err == nil
		}
	}
}

func (b *batch) receive(ctx context.Context, parcels []*parcel) {
	for _, p := range parcels {
		if b.errs[p.order] == nil {
			b.errs[p.order] = b.Gate.Receive(ctx, p.manifest)
		}
	}
}
