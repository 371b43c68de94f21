package deliver

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Record is one entry of a tracker, with the run that made it.
type Record struct {
	v1beta1.ManagedResource
	revision.Run
	// Latest is true if that is the present run. Earlier is true if it is another; the root tracker's entries are neither.
	Latest, Earlier bool
}

// RecordsOf returns what this or another Application has delivered, the newest run first.
func (d *Delivery) RecordsOf(ctx context.Context, app *v1beta1.Application) (records []Record, err error) {
	trackers, run := d.trackers, d.Target.Run
	if app.UID != d.Target.App.UID {
		// From the server, since the cache has no trackers of another shard.
		trackers, err = d.shared.Trackers.LoadFresh(ctx, app)
		if err != nil {
			return nil, err
		}
		run = revision.RunInStatus(app)
	}
	current := trackers.OfRun(run)
	for _, t := range trackers.All() {
		for _, entry := range t.Entries {
			if !entry.Deleted {
				records = append(records, Record{
					ManagedResource: entry, Run: revision.Run{Revision: t.Revision(), PublishVersion: t.PublishVersion()},
					Latest: t == current, Earlier: t != current && t.IsVersioned(),
				})
			}
		}
	}
	return records, nil
}

// SensitiveKeys returns the Application's objects, other than Secrets, that may hold a value from one.
func (d *Delivery) SensitiveKeys() sets.Set[live.Key] { return d.trackers.All().SensitiveKeys() }
