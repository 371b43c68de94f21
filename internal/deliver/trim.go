package deliver

import (
	"context"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// TrimTrackers deletes the trackers of earlier runs that are over the limit and not needed. It removes no object.
func (r *Recorder) TrimTrackers(ctx context.Context, history revision.History, limit int) error {
	plan := func() prune.Trim {
		return prune.PlanTrim(r.d.Inventory(), history, limit, func(recording inventory.Recording) (bool, error) { return r.isApplied(ctx, recording) })
	}
	if trim := plan(); len(trim.Trackers) == 0 || len(trim.Trackers) == 1 && len(trim.Entries) > 0 {
		return nil
	}
	if err := r.d.trackers.Reload(ctx); err != nil {
		return err
	}
	trim := plan()
	for i, t := range trim.Trackers {
		t = r.d.trackers.All().Named(t.Name())
		if err := r.d.removeCompanions(ctx, t, nil); err != nil {
			return err
		}
		var err error
		if i == 0 && len(trim.Entries) > 0 {
			err = r.d.trackers.Cut(ctx, t, trim.Entries)
		} else {
			err = r.d.trackers.Drop(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isApplied implements prune.IsApplied.
func (r *Recorder) isApplied(ctx context.Context, recording inventory.Recording) (bool, error) {
	manifest, err := r.d.companions.Manifest(ctx, recording.Tracker, recording.Entry)
	if err != nil || manifest.JSON == nil {
		return false, err
	}
	object, err := r.d.Client.read(ctx, manifest.Ref)
	if object == nil {
		return false, err
	}
	return policy.PartialObject(object.JSON).GetLabels()[oam.LabelRenderHash] == manifest.Hash(), nil
}
