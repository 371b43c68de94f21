package deliver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// A tracker is readable by many who may not read Secrets, so a Secret's manifest rests in a companion Secret instead.
// The companion has the same data, and so the same size limit; the rest of the manifest is in an annotation.
// Any other manifest that may hold a value from a Secret is whole in its companion's data.
//
// Companions are in the Application's namespace, whose readers may have no rights where the object goes. So the companion
// of an object in another namespace or cluster has the whole manifest, encrypted.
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
	return secretRef(d.App.Namespace, fmt.Sprintf("%s.manifest-%x", revisionName, sum[:8]))
}

// isElsewhere reports whether an object is outside the Application's own namespace on the hub cluster.
func (d *Delivery) isElsewhere(key live.Key) bool {
	return key.Cluster != "" || key.Namespace != d.App.Namespace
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
	if err := d.writeCompanion(ctx, d.companionRef(revisionName, manifest.Ref.Key), manifest); err != nil {
		return fmt.Errorf("keeping the manifest of %s: %w", manifest.Ref, err)
	}
	return nil
}

// writeCompanion compares plaintexts, since no two ciphertexts are alike.
func (d *Delivery) writeCompanion(ctx context.Context, ref live.Ref, manifest apply.Manifest) error {
	companion, err := d.companionToReplace(ctx, ref)
	if err != nil {
		return err
	}
	stored, err := d.openCompanion(ctx, companion, manifest.Ref)
	if err != nil {
		return err
	}
	encrypt := d.isElsewhere(manifest.Ref.Key)
	holdsIt := stored.JSON != nil && contentOf(stored) == contentOf(manifest)
	if holdsIt && encryption.IsEncrypted(companion) == encrypt && metav1.IsControlledBy(companion, d.App) {
		return nil
	}
	var owned metav1.ObjectMeta
	revision.Own(&owned, d.App)
	if encrypt {
		return d.writeEncrypted(ctx, ref, companionType, owned.OwnerReferences, manifest.JSON)
	}
	if err := d.savePlainCompanion(ctx, ref, owned.OwnerReferences, manifest); err != nil || companion == nil {
		return err
	}
	// An apply leaves the keys and annotations that someone else has added, and with them the companion would never match.
	if companion, err = d.readOwnSecret(ctx, ref); err != nil {
		return err
	}
	if stored, err = d.openCompanion(ctx, companion, manifest.Ref); err != nil || contentOf(stored) == contentOf(manifest) {
		return err
	}
	if err := d.removeOwnSecret(ctx, ref); err != nil {
		return err
	}
	return d.savePlainCompanion(ctx, ref, owned.OwnerReferences, manifest)
}

// companionToReplace believes a watch that has no such Secret, which saves a request for each new one. The write is conditional.
func (d *Delivery) companionToReplace(ctx context.Context, ref live.Ref) (*corev1.Secret, error) {
	if object, watched := d.shared.Cluster.Peek(cluster.WithoutTenant(ctx), ref); watched {
		return d.asOwnSecret(object)
	}
	return d.readOwnSecret(ctx, ref)
}

func (d *Delivery) savePlainCompanion(ctx context.Context, ref live.Ref, owners []metav1.OwnerReference, manifest apply.Manifest) error {
	data, rest, err := split(manifest)
	if err != nil {
		return err
	}
	companion := &unstructured.Unstructured{Object: map[string]any{"type": companionType}}
	companion.SetGroupVersionKind(ref.GVK())
	companion.SetNamespace(ref.Namespace)
	companion.SetName(ref.Name)
	companion.SetLabels(map[string]string{oam.LabelAppName: d.App.Name, oam.LabelAppNamespace: d.App.Namespace})
	if rest != nil {
		companion.SetAnnotations(map[string]string{annotationManifest: string(rest)})
	}
	companion.SetOwnerReferences(owners)
	if data != nil {
		companion.Object["data"] = data
	}
	stored, err := apply.NewManifest(companion)
	if err != nil {
		return err
	}
	return d.writeOwnSecret(ctx, stored)
}

func (d *Delivery) removeCompanion(ctx context.Context, revisionName string, entry v1beta1.ManagedResource) error {
	if !tracker.HasCompanion(entry) {
		return nil
	}
	return d.removeOwnSecret(ctx, d.companionRef(revisionName, tracker.KeyOf(entry)))
}

// loadCompanion returns the manifest in an entry's companion. Its JSON is nil if the companion is lost: it is gone, was encrypted
// with another key, or does not hold what the entry was recorded with.
func (d *Delivery) loadCompanion(ctx context.Context, revisionName string, entry v1beta1.ManagedResource) (apply.Manifest, error) {
	lost, noted := apply.Manifest{Ref: live.RefFrom(entry.ClusterObjectReference)}, tracker.NotesOf(entry).Digest
	companion, err := d.readOwnSecret(ctx, d.companionRef(revisionName, lost.Ref.Key))
	manifest := lost
	if err == nil {
		manifest, err = d.openCompanion(ctx, companion, lost.Ref)
	}
	if err != nil {
		return lost, fmt.Errorf("reading the manifest of %s: %w", lost.Ref, err)
	}
	isElsewhere := d.isElsewhere(lost.Ref.Key)
	switch {
	case manifest.JSON == nil || noted == "":
		return manifest, nil
	case isElsewhere && !encryption.IsEncrypted(companion):
		return lost, nil
	case lost.Ref.IsHelmRecord():
		// Its digest is checked when something is applied from the record, which spares unpacking it at each reconcile.
		// Whoever can write a plain companion can write the record beside it anyway.
		return manifest, nil
	}
	digest, err := d.digester().ofManifest(ctx, manifest)
	if err != nil {
		return lost, err
	}
	keyIsNew := noted != digestOfNothing && encryption.KeyID(noted) != encryption.KeyID(digest)
	if digest == noted || keyIsNew && !isElsewhere {
		return manifest, nil
	}
	return lost, nil
}

// openCompanion returns a manifest without JSON unless the companion, which may be nil, holds one of that object.
func (d *Delivery) openCompanion(ctx context.Context, companion *corev1.Secret, wanted live.Ref) (apply.Manifest, error) {
	content, err := d.decrypt(ctx, companion)
	if companion != nil && !encryption.IsEncrypted(companion) {
		content, err = join(companion, wanted)
	}
	manifest, _ := apply.Manifest{Ref: wanted}.WithJSON(content) // one of another object is as good as none
	return manifest, err
}

// join undoes split. It returns nil for a companion that is damaged.
func join(companion *corev1.Secret, wanted live.Ref) (content []byte, err error) {
	if !wanted.IsSecret() && companion.Data[keyManifest] != nil {
		return companion.Data[keyManifest], nil
	}
	var parts secretParts
	if _ = json.Unmarshal([]byte(companion.Annotations[annotationManifest]), &parts); parts == nil {
		return nil, nil
	}
	if companion.Data != nil {
		if parts["data"], err = json.Marshal(companion.Data); err != nil {
			return nil, err
		}
	}
	return json.Marshal(parts)
}
