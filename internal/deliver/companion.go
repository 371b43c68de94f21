package deliver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/apply"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/revision"
	"mizzen.dev/mizzen/internal/tracker"
)

// A tracker is readable by many who may not read Secrets, so a Secret's manifest rests in a companion Secret instead.
// The companion has the same data, and so the same size limit; the rest of the manifest is in an annotation.
// Any other manifest that may hold a value from a Secret is whole in its companion's data.
const (
	companionType      = oam.MizzenDomain + "/manifest"
	annotationManifest = oam.MizzenDomain + "/manifest"
	keyManifest        = "manifest"
)

// secretParts is a Secret's JSON, split at the top level.
type secretParts map[string]json.RawMessage

func (d *Delivery) companionRef(revisionName string, key live.Key) live.Ref {
	identity := fmt.Appendf(nil, "%q %q %q %q", revisionName, key.Cluster, key.Namespace, key.Name)
	if !key.IsSecret() {
		identity = fmt.Appendf(identity, " %q", key.GroupKind)
	}
	sum := sha256.Sum256(identity)
	return live.Ref{Version: "v1", Key: live.Key{
		GroupKind:      schema.GroupKind{Kind: "Secret"},
		NamespacedName: types.NamespacedName{Namespace: d.App.Namespace, Name: fmt.Sprintf("%s.manifest-%x", revisionName, sum[:8])},
	}}
}

// trackerRevision is the revision under which the run's companions are named.
func (d *Delivery) trackerRevision() string {
	if t := d.Ledger.Current(d.Run); t != nil {
		return t.Revision()
	}
	return d.Run.Revision
}

// split returns the data and the annotation of a manifest's companion.
func split(manifest apply.Manifest) (data, rest json.RawMessage, err error) {
	if !manifest.Ref.IsSecret() {
		data, err = json.Marshal(map[string][]byte{keyManifest: manifest.JSON})
		return data, nil, err
	}
	var parts secretParts
	if err := json.Unmarshal(manifest.JSON, &parts); err != nil {
		return nil, nil, err
	}
	data = parts["data"]
	delete(parts, "data")
	rest, err = json.Marshal(parts)
	return data, rest, err
}

func (d *Delivery) saveCompanion(ctx context.Context, revisionName string, manifest apply.Manifest) error {
	data, rest, err := split(manifest)
	if err != nil {
		return err
	}
	ref := d.companionRef(revisionName, manifest.Ref.Key)
	var owned metav1.ObjectMeta
	revision.Own(&owned, d.App)

	companion := &unstructured.Unstructured{Object: map[string]any{"type": companionType}}
	companion.SetGroupVersionKind(ref.GVK())
	companion.SetNamespace(ref.Namespace)
	companion.SetName(ref.Name)
	companion.SetLabels(map[string]string{oam.LabelAppName: d.App.Name, oam.LabelAppNamespace: d.App.Namespace})
	if rest != nil {
		companion.SetAnnotations(map[string]string{annotationManifest: string(rest)})
	}
	companion.SetOwnerReferences(owned.OwnerReferences)
	if data != nil {
		companion.Object["data"] = data
	}
	stored, err := apply.NewManifest(companion)
	if err == nil {
		err = d.shared.Applier.Ensure(ctx, d.owner(), stored)
	}
	if err != nil {
		return fmt.Errorf("keeping the manifest of %s: %w", manifest.Ref, err)
	}
	return nil
}

func (d *Delivery) removeCompanion(ctx context.Context, revisionName string, entry v1beta1.ManagedResource) error {
	if !tracker.HasCompanion(entry) {
		return nil
	}
	_, err := d.shared.Applier.Remove(ctx, d.owner(), apply.Removal{Ref: d.companionRef(revisionName, tracker.KeyOf(entry))})
	return err
}

// loadCompanion returns the manifest that rests in a companion. Its JSON is nil if the companion is gone.
func (d *Delivery) loadCompanion(ctx context.Context, revisionName string, wanted live.Ref) (apply.Manifest, error) {
	manifest := apply.Manifest{Ref: wanted}
	ref := d.companionRef(revisionName, wanted.Key)
	object, err := d.shared.Cluster.Get(ctx, ref)
	if err != nil {
		return manifest, fmt.Errorf("reading the manifest of %s: %w", wanted, err)
	}
	if object == nil || object.Owner != d.owner() {
		return manifest, nil
	}
	var companion struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Data     json.RawMessage   `json:"data"`
	}
	if err := json.Unmarshal(object.JSON, &companion); err != nil {
		return manifest, err
	}
	var whole map[string][]byte
	if !wanted.IsSecret() && json.Unmarshal(companion.Data, &whole) == nil && whole[keyManifest] != nil {
		return manifest.WithJSON(whole[keyManifest])
	}
	var parts secretParts
	if json.Unmarshal([]byte(companion.Metadata.Annotations[annotationManifest]), &parts) != nil || parts == nil {
		return manifest, fmt.Errorf("%s no longer holds the manifest of %s; delete it to have it written again", ref, wanted)
	}
	if companion.Data != nil {
		parts["data"] = companion.Data
	}
	encoded, err := json.Marshal(parts)
	if err != nil {
		return manifest, err
	}
	return manifest.WithJSON(encoded)
}
