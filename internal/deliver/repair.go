package deliver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/tenancy"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/jobs"
	"mizzen.dev/mizzen/internal/plan/repair"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// fieldsNamed is how many changed fields an event spells out.
const fieldsNamed = 5

// Repair brings objects back to their recorded manifests, and reports whether it wrote any. maxDelay bounds the back-off
// from an object that keeps drifting.
func (d *Delivery) Repair(ctx context.Context, objects []repair.Object, backoff *repair.Backoff, maxDelay time.Duration) (repaired bool, err error) {
	repaired, errs := d.repairEach(ctx, objects, backoff, maxDelay)
	var failures outages
	var failed []repair.Object
	hasNewNamespace := false
	for i, object := range objects {
		if errs[i] != nil {
			restored, err := d.restoreNamespace(ctx, object, errs[i])
			failed, hasNewNamespace = append(failed, object), hasNewNamespace || restored
			failures.add(err)
		}
	}
	if hasNewNamespace {
		repaired = true
		_, errs = d.repairEach(ctx, failed, backoff, maxDelay)
	}
	for _, err := range errs {
		failures.add(err)
	}
	return repaired, failures.err("checked")
}

// repairEach returns an error, or nil, for each object.
func (d *Delivery) repairEach(ctx context.Context, objects []repair.Object, backoff *repair.Backoff, maxDelay time.Duration) (repaired bool, errs []error) {
	now, errs := time.Now(), make([]error, len(objects))
	var history map[live.Key][]inventory.Recording
	if repair.MayReplaceManifests(d.Inventory()) {
		history = d.Inventory().History()
	}
	for i, object := range objects {
		change, err := d.findDrift(ctx, object, history[inventory.KeyOf(object.Entry)])
		if change == nil {
			errs[i] = err
			continue
		}
		drift := repair.Drift{Object: change.Manifest.Ref.Key}
		if len(change.Drift) > 0 {
			drift.Field = change.Drift[0]
		}
		if backoff.PutsOff(drift, change.OtherManager(), now) {
			continue
		}
		wrote, err := d.Client.apply(ctx, change)
		errs[i] = err
		if wrote {
			repaired = true
			errs[i] = errors.Join(err, d.recordUnechoed(ctx, change))
			if change.Manifest.CRD != nil {
				d.setup.Waits.RequeueAt(now.Add(time.Second)) // the server takes up a CRD's new schema a moment after it has stored it
			}
			backoff.Repaired(drift, now, maxDelay)
			metrics.Repairs.Inc()
			d.eventf(corev1.EventTypeNormal, "Repaired", "%s", describeRepair(change))
		}
	}
	return repaired, errs
}

// findDrift returns the change that would repair an object, or nil.
func (d *Delivery) findDrift(ctx context.Context, object repair.Object, earlier []inventory.Recording) (*apply.Change, error) {
	manifest, err := d.companions.Manifest(ctx, object.Tracker, object.Entry)
	if err != nil || manifest.JSON == nil {
		return nil, err
	}
	handling := RepairHandling(d.Inventory(), object, manifest.JSON)
	handling.Tracked = trackedIn(d.Inventory(), manifest.Ref.Key, true, d.companions.Manifest)
	handling.Stateful, err = d.losesState(ctx, manifest.Ref.Key, handling.Treatment)
	if err != nil {
		return nil, err
	}
	handling.Previous = d.manifestsOf(ctx, earlier)
	ctx = d.Client.AsApplication(ctx)
	if ref, crd := d.shared.Applier.CRDFor(ctx, manifest.Ref); crd != nil {
		handling.CRD = crd
		d.setup.Waits.ForObject(ref, crd)
	}
	change, err := d.shared.Applier.Inspect(ctx, d.Target.Owner(), manifest.With(handling))
	if errors.Is(err, apply.ErrSchemaPending) {
		d.setup.Waits.RequeueAt(time.Now().Add(time.Second))
		return nil, nil
	}
	if err != nil || change == nil {
		return nil, err
	}
	if moving, err := d.setup.OperatorState.IsInTransit(ctx, manifest.Ref.Key); moving || err != nil {
		return nil, err
	}
	if tenancy.IsMaintenance(ctx) && NeedsAuthorForRepair(d.Target.App, object.Entry) {
		return nil, fmt.Errorf("%s is not repaired, because its manifest is in a Secret that tenants can change: %w", manifest.Ref, cluster.ErrNoIdentity)
	}
	return change, nil
}

// RepairHandling says how an object's recorded manifest is written when it is repaired.
func RepairHandling(inv *inventory.Inventory, object repair.Object, manifest []byte) apply.Handling {
	handling := apply.Handling{Treatment: object.Treatment(inv, manifest), Repairing: true, Sensitive: inventory.MetadataOf(object.Entry).Sensitive}
	handling.Tracked = TrackedIn(inv, inventory.KeyOf(object.Entry))
	handling.MergesMaps = object.Tracker.PredatesFormat2()
	if !object.MayCreate() {
		handling.Job = new(jobs.Update)
	}
	return handling
}

// NeedsAuthorForRepair reports whether the object of an entry is not repaired while its Application has no author.
func NeedsAuthorForRepair(app *v1beta1.Application, entry inventory.Entry) bool {
	return inventory.HasCompanion(entry) && !tenancy.MayMaintainFromCompanion(app, inventory.KeyOf(entry))
}

func describeRecreation(change *apply.Change) string {
	return fmt.Sprintf("Deleted %s and created it again, for a change of %s", change.Manifest.Ref, change.RecreateFor)
}

func describeRepair(change *apply.Change) string {
	if change.RecreateFor != "" {
		return describeRecreation(change)
	}
	if len(change.Drift) == 0 {
		return fmt.Sprintf("Recreated %s, which was missing", change.Manifest.Ref)
	}
	named := strings.Join(change.Drift[:min(len(change.Drift), fieldsNamed)], ", ")
	if more := len(change.Drift) - fieldsNamed; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	if manager := change.OtherManager(); manager != "" {
		named += fmt.Sprintf(" (last edited by %q)", manager)
	}
	return fmt.Sprintf("Restored %s: %s", change.Manifest.Ref, named)
}
