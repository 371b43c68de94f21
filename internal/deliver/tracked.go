package deliver

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
)

// manifestReader returns the manifest of a tracker's entry. Its JSON is nil if there is none.
type manifestReader func(context.Context, *inventory.Tracker, inventory.Entry) (apply.Manifest, error)

// TrackedIn returns the source of apply.Handling.Tracked for a program that does not read companions.
func TrackedIn(inv *inventory.Inventory, key live.Key) apply.TrackedSource {
	return trackedIn(inv, key, false, func(_ context.Context, _ *inventory.Tracker, entry inventory.Entry) (apply.Manifest, error) {
		return apply.Manifest{JSON: inventory.ManifestOf(entry)}, nil
	})
}

// trackedIn is TrackedIn with any reader. written says that the object is the Application's even if no tracker lists it.
func trackedIn(inv *inventory.Inventory, key live.Key, written bool, read manifestReader) apply.TrackedSource {
	return func(ctx context.Context) (apply.Tracked, error) {
		tracked := apply.Tracked{Written: written}
		for _, t := range inv.All {
			for _, entry := range (inventory.Trackers{t}).EntriesFor(key) {
				m := inventory.MetadataOf(entry)
				if m.ReadOnly {
					continue
				}
				manifest, err := read(ctx, t, entry)
				if err != nil {
					return apply.Tracked{}, err
				}
				tracked.Written = true
				if manifest.JSON != nil {
					tracked.Manifests = append(tracked.Manifests, manifest.JSON)
				}
				var paths []string
				if json.Unmarshal([]byte(m.Unechoed), &paths) == nil {
					tracked.Unechoed = append(tracked.Unechoed, paths...)
				}
			}
		}
		return tracked, nil
	}
}

// recordUnechoed notes the fields that did not read back as a change has written them. The object cannot say so itself, and without
// the note they would look like drift for ever.
func (d *Delivery) recordUnechoed(ctx context.Context, change *apply.Change) error {
	paths, due := change.Unechoed()
	if !due {
		return nil
	}
	var text []byte
	if len(paths) > 0 {
		text, _ = json.Marshal(paths) // strings always encode
	}
	key, trackers := change.Manifest.Ref.Key, d.trackers.All()
	isNews := !slices.ContainsFunc(trackers.EntriesFor(key), func(entry inventory.Entry) bool { return inventory.MetadataOf(entry).Unechoed == string(text) })
	for _, t := range trackers {
		err := d.trackers.Amend(ctx, t, func(entry inventory.Entry) inventory.Entry {
			if inventory.KeyOf(entry) != key {
				return entry
			}
			return inventory.Amended(entry, func(m *inventory.Metadata) { m.Unechoed = string(text) })
		})
		if err != nil {
			return err
		}
	}
	if isNews && len(paths) > 0 {
		d.eventf(corev1.EventTypeNormal, "NotReadBack", "%s: these fields do not read back as they were written, so their drift is not repaired: %s",
			key, strings.Join(paths[:min(len(paths), fieldsNamed)], ", "))
	}
	return nil
}

// recordUnechoed is the Delivery's, for each object that the batch has written.
func (b *batch) recordUnechoed(ctx context.Context, objects []*rendered) {
	for _, o := range objects {
		if o.written {
			if err := b.d.recordUnechoed(ctx, o.change); err != nil {
				b.errs[o.request] = err
			}
		}
	}
}
