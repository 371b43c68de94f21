package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Companions and the records of Helm releases are Secrets that others than the author can write, and what they hold is applied
// with the author's rights. Only administrators can write trackers, so an entry has a digest of that content.

// digestOfNothing is noted where there was no content to take a digest of. Whatever turns up later does not match it.
const digestOfNothing = "none"

// digester makes the digests of one Application. They are keyed, since readers of trackers could otherwise test guesses at a value.
type digester struct {
	key *encryption.Key
	app types.NamespacedName
}

func (d *Delivery) digester() digester { return digester{key: d.shared.Key, app: d.owner()} }

func (g digester) of(ctx context.Context, content string) (string, error) {
	return g.key.Hash(ctx, "tracker entry", g.app.String(), content)
}

// ofManifest leaves out the progress in a release's record, so that saving it needs no write to the tracker.
func (g digester) ofManifest(ctx context.Context, manifest apply.Manifest) (string, error) {
	if manifest.JSON == nil {
		return digestOfNothing, nil
	}
	if !manifest.Ref.IsHelmRecord() {
		return g.of(ctx, contentOf(manifest))
	}
	if record, _ := helm.ReadRecord(manifest.JSON); record != nil {
		return g.of(ctx, record.Fingerprint())
	}
	return digestOfNothing, nil
}

// canCheck is false for an entry of an earlier release or of vela-core, which has no digest, and for one made with another key.
func (g digester) canCheck(ctx context.Context, noted string) (bool, error) {
	if noted == "" || noted == digestOfNothing {
		return noted != "", nil
	}
	sample, err := g.of(ctx, "")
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
	if delete(parts, "data"); len(data) > 0 {
		parts["data"], _ = json.Marshal(data) // bytes always encode
	}
	content, _ := json.Marshal(parts) // it has just been decoded
	return string(content)
}

// needsDigest reports whether anything is applied from a Secret on an entry's word.
func needsDigest(entry v1beta1.ManagedResource) bool {
	notes := tracker.NotesOf(entry)
	return tracker.HasCompanion(entry) || tracker.KeyOf(entry).IsHelmRecord() && (!notes.Listed || notes.Digest != "")
}

func withDigest(entry v1beta1.ManagedResource, digest string) v1beta1.ManagedResource {
	notes := tracker.NotesOf(entry)
	notes.Digest = digest
	entry.FieldPath = notes.FieldPath()
	return entry
}

// addDigests puts the digest into each entry that needs one. An object that is recorded with another is recorded again.
func (b *batch) addDigests(ctx context.Context, parcels []*parcel) {
	parcels = slices.DeleteFunc(slices.Clone(parcels), func(p *parcel) bool { return !needsDigest(p.entry) })
	if len(parcels) == 0 {
		return
	}
	recorded := b.recorded()
	b.each(parcels, func(p *parcel) error {
		digest, err := b.digester().ofManifest(ctx, p.manifest)
		p.entry = withDigest(p.entry, digest)
		p.recorded = p.recorded && tracker.NotesOf(recorded[p.manifest.Ref.Key]).Digest == digest
		return err
	})
}

// ProtectStoredManifests takes the digests that entries lack, from the content as it is now, and encrypts the companions that
// earlier releases stored in plain for objects elsewhere. It updates each tracker at most once, and writes to no delivered object.
func (d *Delivery) ProtectStoredManifests(ctx context.Context) error {
	var errs []error
	for _, t := range d.Ledger.All() {
		digests := map[live.Key]string{}
		for _, entry := range lastEntries(t) {
			if !needsDigest(entry) {
				continue
			}
			digest, err := d.protect(ctx, t, entry)
			if errs = append(errs, err); err == nil && digest != "" {
				digests[tracker.KeyOf(entry)] = digest
			}
		}
		errs = append(errs, d.noteDigests(ctx, t, digests))
	}
	return errors.Join(errs...)
}

// protect returns the digest that an entry is to get, or nothing if it keeps its own.
func (d *Delivery) protect(ctx context.Context, t *tracker.Tracker, entry v1beta1.ManagedResource) (string, error) {
	manifest, noted := apply.Manifest{Ref: live.RefFrom(entry.ClusterObjectReference)}, tracker.NotesOf(entry).Digest
	isRecord, isElsewhere := manifest.Ref.IsHelmRecord(), d.isElsewhere(manifest.Ref.Key)
	if noted != "" && isElsewhere && !isRecord {
		return "", nil // its companion opens only with the key of that digest
	}
	current, err := d.digester().canCheck(ctx, noted)
	if current || err != nil {
		return "", err
	}
	if tracker.HasCompanion(entry) {
		manifest, err = d.loadCompanion(ctx, d.shelfOf(t), entry)
	}
	switch {
	case err != nil:
	case manifest.JSON != nil && isElsewhere:
		// Before the digest is noted, since a plain companion is refused from then on.
		err = d.saveCompanion(ctx, d.shelfOf(t), manifest)
	case manifest.JSON == nil && isRecord:
		var object *live.Object
		if object, err = d.read(ctx, manifest.Ref); object != nil {
			manifest.JSON = object.JSON
		}
	}
	if err != nil {
		return "", err
	}
	return d.digester().ofManifest(ctx, manifest)
}

func (d *Delivery) noteDigests(ctx context.Context, t *tracker.Tracker, digests map[live.Key]string) error {
	if len(digests) == 0 {
		return nil
	}
	entries := slices.Clone(t.Entries)
	for i, entry := range entries {
		if digest := digests[tracker.KeyOf(entry)]; digest != "" && needsDigest(entry) {
			entries[i] = withDigest(entry, digest)
		}
	}
	defer d.forgetDerived()
	return d.Ledger.Rewrite(ctx, t, entries)
}
