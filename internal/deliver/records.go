package deliver

import (
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// Record is one entry of a tracker, with the run that made it.
type Record struct {
	v1beta1.ManagedResource
	tracker.Run
	// Latest is true if that is the present run. Earlier is true if it is another; the root tracker's entries are neither.
	Latest, Earlier bool
}

// RecordsOf returns what this or another Application has delivered, the newest run first.
func (d *Delivery) RecordsOf(ctx context.Context, app *v1beta1.Application) (records []Record, err error) {
	ledger, run := d.Ledger, d.Run
	if app.UID != d.App.UID {
		// From the server, since the cache has no trackers of another shard.
		if ledger, err = d.shared.Trackers.LoadFresh(ctx, app); err != nil {
			return nil, err
		}
		run = tracker.Run{PublishVersion: app.Annotations[oam.AnnotationPublishVersion]}
		if latest := app.Status.LatestRevision; latest != nil {
			run.Revision = latest.Name
		}
	}
	current := ledger.Current(run)
	for _, t := range ledger.All() {
		for _, entry := range t.Entries {
			if !entry.Deleted {
				records = append(records, Record{
					ManagedResource: entry, Run: tracker.Run{Revision: t.Revision(), PublishVersion: t.PublishVersion()},
					Latest: t == current, Earlier: t != current && t.IsVersioned(),
				})
			}
		}
	}
	return records, nil
}

// SensitiveKeys returns the Application's objects, other than Secrets, that may hold a value from one.
func (d *Delivery) SensitiveKeys() (keys []live.Key) {
	for _, t := range d.Ledger.All() {
		for _, entry := range t.Entries {
			if tracker.NotesOf(entry).Sensitive {
				keys = append(keys, tracker.KeyOf(entry))
			}
		}
	}
	return keys
}
