package companion

import (
	"context"
	"encoding/json"
	"errors"

	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Companions and the records of Helm releases are Secrets that others than the author can write, and what they hold is applied
// with the author's rights. Only administrators can write trackers, so an entry has a digest of that content.

// DigestOfNothing is noted where there was no content to take a digest of. Whatever turns up later does not match it.
const DigestOfNothing = "none"

// Digest is keyed, since readers of trackers could otherwise test guesses at a value.
func (s *Store) Digest(ctx context.Context, content string) (string, error) {
	return s.Key.Hash(ctx, "tracker entry", s.owner().String(), content)
}

// DigestOfManifest leaves out the progress in a release's record, so that saving it needs no write to the tracker.
func (s *Store) DigestOfManifest(ctx context.Context, manifest apply.Manifest) (string, error) {
	if manifest.JSON == nil {
		return DigestOfNothing, nil
	}
	if !manifest.Ref.IsHelmRecord() {
		return s.Digest(ctx, contentOf(manifest))
	}
	if record, _ := helm.ReadRecord(manifest.JSON); record != nil {
		return s.Digest(ctx, record.Fingerprint())
	}
	return DigestOfNothing, nil
}

// CanCheck is false for an entry of an earlier release or of vela-core, which has no digest, and for one made with another key.
func (s *Store) CanCheck(ctx context.Context, noted string) (bool, error) {
	if noted == "" || noted == DigestOfNothing {
		return noted != "", nil
	}
	sample, err := s.Digest(ctx, "")
	return encryption.KeyID(noted) == encryption.KeyID(sample), err
}

// contentOf spells a manifest the same way before and after it has been in a companion, whose data the API server encodes anew.
func contentOf(manifest apply.Manifest) string {
	var parts secretParts
	if !manifest.Ref.IsSecret() || json.Unmarshal(manifest.JSON, &parts) != nil {
		return string(manifest.JSON)
	}
	var data map[string][]byte
	if parts["data"] != nil && json.Unmarshal(parts["data"], &data) != nil {
		return string(manifest.JSON)
	}
	for key, value := range data {
		data[key] = append([]byte{}, value...) // null is stored as an empty value
	}
	delete(parts, "data")
	if len(data) > 0 {
		parts["data"], _ = json.Marshal(data) // bytes always encode
	}
	content, _ := json.Marshal(parts) // it has just been decoded
	return string(content)
}

// NeedsDigest reports whether anything is applied from a Secret on an entry's word.
func NeedsDigest(entry inventory.Entry) bool {
	notes := inventory.MetadataOf(entry)
	return inventory.HasCompanion(entry) || inventory.KeyOf(entry).IsHelmRecord() && (!notes.Unmanaged || notes.Digest != "")
}

// WithDigest returns an entry with a digest.
func WithDigest(entry inventory.Entry, digest string) inventory.Entry {
	return inventory.Amended(entry, func(m *inventory.Metadata) { m.Digest = digest })
}

// Migrate takes the digests that entries lack, from the content as it is now, and encrypts the companions that Mizzen 0.1
// stored in plain for objects elsewhere. It updates each tracker at most once. read returns a delivered object.
func (s *Store) Migrate(ctx context.Context, trackers *tracker.Set, read func(context.Context, live.Ref) (*live.Object, error)) error {
	var errs []error
	for _, t := range trackers.All() {
		digests := map[live.Key]string{}
		for _, entry := range inventory.LastOfEach(t.Entries) {
			if !NeedsDigest(entry) {
				continue
			}
			digest, err := s.migrate(ctx, t, entry, read)
			errs = append(errs, err)
			if err == nil && digest != "" {
				digests[inventory.KeyOf(entry)] = digest
			}
		}
		errs = append(errs, RecordDigests(ctx, trackers, t, digests))
	}
	return errors.Join(errs...)
}

// migrate returns the digest that an entry is to get, or nothing if it keeps its own.
func (s *Store) migrate(ctx context.Context, t *inventory.Tracker, entry inventory.Entry, read func(context.Context, live.Ref) (*live.Object, error)) (string, error) {
	manifest, recorded := apply.Manifest{Ref: inventory.RefOf(entry)}, inventory.MetadataOf(entry).Digest
	isRecord, isElsewhere := manifest.Ref.IsHelmRecord(), s.isElsewhere(manifest.Ref.Key)
	if recorded != "" && isElsewhere && !isRecord {
		return "", nil // its companion opens only with the key of that digest
	}
	current, err := s.CanCheck(ctx, recorded)
	if current || err != nil {
		return "", err
	}
	if inventory.HasCompanion(entry) {
		manifest, err = s.load(ctx, s.PrefixOf(t), entry)
	}
	switch {
	case err != nil:
	case manifest.JSON != nil && isElsewhere:
		// Before the digest is recorded, since a plain companion is refused from then on.
		err = s.Save(ctx, s.PrefixOf(t), manifest)
	case manifest.JSON == nil && isRecord:
		var object *live.Object
		object, err = read(ctx, manifest.Ref)
		if object != nil {
			manifest = apply.Manifest{Ref: manifest.Ref, JSON: object.JSON}
		}
	}
	if err != nil {
		return "", err
	}
	return s.DigestOfManifest(ctx, manifest)
}

// RecordDigests puts digests into those of a tracker's entries that need one.
func RecordDigests(ctx context.Context, trackers *tracker.Set, t *inventory.Tracker, digests map[live.Key]string) error {
	if len(digests) == 0 {
		return nil
	}
	return trackers.Amend(ctx, t, func(entry inventory.Entry) inventory.Entry {
		if digest := digests[inventory.KeyOf(entry)]; digest != "" && NeedsDigest(entry) {
			return WithDigest(entry, digest)
		}
		return entry
	})
}
