package companion

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/encryption"
)

// A tracker is readable by many who may not read Secrets, so a Secret's manifest is stored in a companion Secret instead.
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

func (s *Store) ref(prefix string, key live.Key) live.Ref {
	identity := fmt.Appendf(nil, "%q %q %q %q", prefix, key.Cluster, key.Namespace, key.Name)
	if !key.IsSecret() {
		identity = fmt.Appendf(identity, " %q", key.GroupKind)
	}
	sum := sha256.Sum256(identity)
	return secretRef(s.App.Namespace, fmt.Sprintf("%s.manifest-%x", prefix, sum[:8]))
}

// isElsewhere reports whether an object is outside the Application's own namespace on the hub cluster.
func (s *Store) isElsewhere(key live.Key) bool {
	return key.Cluster != "" || key.Namespace != s.App.Namespace
}

// PrefixOf returns what the names of a tracker's companions begin with.
func (s *Store) PrefixOf(t *inventory.Tracker) string {
	if t.IsRoot() {
		return s.RootPrefix()
	}
	return t.Revision()
}

// RootPrefix is PrefixOf for the root tracker, which need not exist yet.
func (s *Store) RootPrefix() string { return s.App.Name + "-root" }

// Manifest returns the one that an entry records, wherever it is stored. It has no JSON if there is none to repair toward.
func (s *Store) Manifest(ctx context.Context, t *inventory.Tracker, entry inventory.Entry) (apply.Manifest, error) {
	switch {
	case !inventory.HasManifest(entry):
		return apply.Manifest{Ref: inventory.RefOf(entry)}, nil
	case entry.Raw != nil:
		return apply.Manifest{Ref: inventory.RefOf(entry), JSON: entry.Raw.Raw}, nil
	default:
		return s.load(ctx, s.PrefixOf(t), entry)
	}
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

// Save stores a manifest in its companion.
func (s *Store) Save(ctx context.Context, prefix string, manifest apply.Manifest) error {
	if err := s.write(ctx, s.ref(prefix, manifest.Ref.Key), manifest); err != nil {
		return fmt.Errorf("keeping the manifest of %s: %w", manifest.Ref, err)
	}
	return nil
}

// write compares plaintexts, since no two ciphertexts are alike.
func (s *Store) write(ctx context.Context, ref live.Ref, manifest apply.Manifest) error {
	companion, err := s.toReplace(ctx, ref)
	if err != nil {
		return err
	}
	stored, err := s.open(ctx, companion, manifest.Ref)
	if err != nil {
		return err
	}
	encrypt := s.isElsewhere(manifest.Ref.Key)
	holdsIt := stored.JSON != nil && contentOf(stored) == contentOf(manifest)
	if holdsIt && encryption.IsEncrypted(companion) == encrypt && metav1.IsControlledBy(companion, s.App) {
		return nil
	}
	var owned metav1.ObjectMeta
	revision.Own(&owned, s.App)
	if encrypt {
		return s.writeEncrypted(ctx, ref, companionType, owned.OwnerReferences, manifest.JSON)
	}
	if err := s.savePlain(ctx, ref, owned.OwnerReferences, manifest); err != nil || companion == nil {
		return err
	}
	// An apply leaves the keys and annotations that someone else has added, and with them the companion would never match.
	companion, err = s.readOwnSecret(ctx, ref)
	if err != nil {
		return err
	}
	stored, err = s.open(ctx, companion, manifest.Ref)
	if err != nil || contentOf(stored) == contentOf(manifest) {
		return err
	}
	if err := s.removeOwnSecret(ctx, ref); err != nil {
		return err
	}
	return s.savePlain(ctx, ref, owned.OwnerReferences, manifest)
}

// toReplace believes a watch that has no such Secret, which saves a request for each new one. The write is conditional.
func (s *Store) toReplace(ctx context.Context, ref live.Ref) (*corev1.Secret, error) {
	if object, watched := s.Cluster.Peek(cluster.WithoutTenant(ctx), ref); watched {
		return s.asOwnSecret(object)
	}
	return s.readOwnSecret(ctx, ref)
}

func (s *Store) savePlain(ctx context.Context, ref live.Ref, owners []metav1.OwnerReference, manifest apply.Manifest) error {
	data, rest, err := split(manifest)
	if err != nil {
		return err
	}
	companion := &unstructured.Unstructured{Object: map[string]any{"type": companionType}}
	companion.SetGroupVersionKind(ref.GVK())
	companion.SetNamespace(ref.Namespace)
	companion.SetName(ref.Name)
	companion.SetLabels(map[string]string{oam.LabelAppName: s.App.Name, oam.LabelAppNamespace: s.App.Namespace})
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
	return s.writeOwnSecret(ctx, stored)
}

// Remove deletes an entry's companion, if it has one.
func (s *Store) Remove(ctx context.Context, prefix string, entry inventory.Entry) error {
	if !inventory.HasCompanion(entry) {
		return nil
	}
	return s.removeOwnSecret(ctx, s.ref(prefix, inventory.KeyOf(entry)))
}

// load returns the manifest in an entry's companion. Its JSON is nil if the companion is lost: it is gone, was encrypted
// with another key, or does not hold what the entry was recorded with.
func (s *Store) load(ctx context.Context, prefix string, entry inventory.Entry) (apply.Manifest, error) {
	lost, noted := apply.Manifest{Ref: inventory.RefOf(entry)}, inventory.MetadataOf(entry).Digest
	companion, err := s.readOwnSecret(ctx, s.ref(prefix, lost.Ref.Key))
	manifest := lost
	if err == nil {
		manifest, err = s.open(ctx, companion, lost.Ref)
	}
	if err != nil {
		return lost, fmt.Errorf("reading the manifest of %s: %w", lost.Ref, err)
	}
	isElsewhere := s.isElsewhere(lost.Ref.Key)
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
	digest, err := s.DigestOfManifest(ctx, manifest)
	if err != nil {
		return lost, err
	}
	keyIsNew := noted != DigestOfNothing && encryption.KeyID(noted) != encryption.KeyID(digest)
	if digest == noted || keyIsNew && !isElsewhere {
		return manifest, nil
	}
	return lost, nil
}

// open returns a manifest without JSON unless the companion, which may be nil, holds one of that object.
func (s *Store) open(ctx context.Context, companion *corev1.Secret, wanted live.Ref) (apply.Manifest, error) {
	content, err := s.decrypt(ctx, companion)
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
	_ = json.Unmarshal([]byte(companion.Annotations[annotationManifest]), &parts)
	if parts == nil {
		return nil, nil
	}
	if companion.Data != nil {
		parts["data"], err = json.Marshal(companion.Data)
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(parts)
}
