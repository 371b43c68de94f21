package deliver

import (
	"context"
	"fmt"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// KeepTrackers is Restore for an Application without an author. It takes nothing from status or from a revision, which tenants
// can write, so it only reports a tracker that is gone.
func (d *Delivery) KeepTrackers(ctx context.Context) error {
	if err := d.Ledger.Rescue(ctx, d.Run); err != nil {
		return err
	}
	if lost := d.unrecorded(); len(lost) > 0 {
		return fmt.Errorf("no tracker lists %s, and none is written: %w", live.RefFrom(lost[0].ClusterObjectReference), cluster.ErrNoIdentity)
	}
	return nil
}

// NeedsAuthorForRepair reports whether the object of an entry is not repaired while its Application has no author.
func NeedsAuthorForRepair(app *v1beta1.Application, entry v1beta1.ManagedResource) bool {
	return tracker.HasCompanion(entry) && !tenancy.MayMaintainFromCompanion(app, tracker.KeyOf(entry))
}

func (d *Delivery) mayRepair(ctx context.Context, entry v1beta1.ManagedResource) error {
	if tenancy.IsMaintenance(ctx) && NeedsAuthorForRepair(d.App, entry) {
		return fmt.Errorf("%s is not repaired, because its manifest is in a Secret that tenants can change: %w",
			live.RefFrom(entry.ClusterObjectReference), cluster.ErrNoIdentity)
	}
	return nil
}

// OmitsManifests reports whether the run's tracker has no manifests, so that Redeliver would have to render them.
func (d *Delivery) OmitsManifests() bool { return d.omitsManifests() }
