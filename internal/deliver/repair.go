package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/policy"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/process/metrics"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// fieldsNamed is how many changed fields an event spells out.
const fieldsNamed = 5

// Repair brings each tracked object back to the newest manifest recorded for it, and reports whether it wrote any.
// With history, that includes the objects of earlier runs, which go on serving until a run succeeds.
func (d *Delivery) Repair(ctx context.Context, history bool, disputes *Disputes, now time.Time) (repaired bool, err error) {
	trackers := d.staying()
	if history {
		trackers = append(trackers, d.retiring()...)
	}
	var failures outages
	seen := sets.New[live.Key]()
	for _, t := range trackers {
		if t.IsAdopted() {
			continue
		}
		for _, entry := range lastEntries(t) {
			if key := tracker.KeyOf(entry); !seen.Has(key) {
				seen.Insert(key)
				wrote, err := d.repair(ctx, t, entry, disputes, now)
				repaired = repaired || wrote
				failures.add(err)
			}
		}
	}
	if repaired {
		d.forgetDerived()
	}
	return repaired, failures.err("checked")
}

// TurnBack makes the delivery that of an earlier revision, whose tracker becomes the current one.
func (d *Delivery) TurnBack(ctx context.Context, to *revision.Revision) error {
	if err := d.Ledger.Promote(ctx, d.Run, to.Ref.Name); err != nil {
		return err
	}
	d.book.undone = d.Rules()
	d.Revision, d.turnedBack = to, true
	d.forgetDerived()
	return nil
}

// HasHistory reports whether any tracker is left that no sweep has been through.
func (d *Delivery) HasHistory() bool {
	return slices.ContainsFunc(d.retiring(), (*tracker.Tracker).IsWhole)
}

func (d *Delivery) repair(ctx context.Context, t *tracker.Tracker, entry v1beta1.ManagedResource, disputes *Disputes, now time.Time) (bool, error) {
	manifest, err := d.recordedManifest(ctx, t, entry)
	if err != nil || manifest.JSON == nil {
		return false, err
	}
	manifest.Treatment, manifest.Sensitive = d.recordedTreatment(entry, manifest.JSON), tracker.NotesOf(entry).Sensitive
	if kept := &manifest.Treatment.Kept; d.turnedBack && d.HasHistory() {
		*kept = policy.Kept{OnRepair: kept.OnUpdate, Whole: kept.Whole, Paths: kept.Paths} // to apply-once, a rollback is an update
	}
	if manifest.Stateful, err = d.losesState(ctx, manifest.Ref.Key, manifest.Treatment); err != nil {
		return false, err
	}
	ctx = d.AsApplication(ctx)
	change, err := d.shared.Applier.Inspect(ctx, d.owner(), manifest)
	if err != nil || change == nil {
		return false, err
	}
	if len(change.Drift) == 0 && expires(entry) && (t != d.Ledger.Current(d.Run) || d.lastHealth(d.siteOfEntry(entry)).Healthy) {
		return false, nil
	}
	if moving, err := d.Gate.IsInTransit(ctx, manifest.Ref.Key); moving || err != nil {
		return false, err
	}
	if err := d.mayRepair(ctx, entry); err != nil {
		return false, err
	}
	subject := subjectOf(change)
	if disputes.holdsBack(subject, change.Rival(), now) {
		return false, nil
	}
	if wrote, err := d.shared.Applier.Apply(ctx, change); err != nil || !wrote {
		return false, err
	}
	disputes.repaired(subject, now)
	metrics.Repairs.Inc()
	d.shared.Events.Event(d.App, corev1.EventTypeNormal, "Repaired", describeRepair(change))
	return true, nil
}

// recordedManifest returns a manifest without JSON where there is nothing to repair toward.
func (d *Delivery) recordedManifest(ctx context.Context, t *tracker.Tracker, entry v1beta1.ManagedResource) (apply.Manifest, error) {
	manifest := apply.Manifest{Ref: live.RefFrom(entry.ClusterObjectReference)}
	switch {
	case entry.Deleted:
	case entry.Raw != nil && manifest.Ref.IsHelmRecord(): // vela-core's stub, which would empty the record
	case entry.Raw != nil:
		manifest.JSON = entry.Raw.Raw
	case tracker.HasCompanion(entry):
		return d.loadCompanion(ctx, d.shelfOf(t), entry)
	}
	return manifest, nil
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
	if rival := change.Rival(); rival != "" {
		named += fmt.Sprintf(" (last edited by %q)", rival)
	}
	return fmt.Sprintf("Restored %s: %s", change.Manifest.Ref, named)
}
