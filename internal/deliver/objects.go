package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/kube/objcache"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/tracker"
)

// ApplyObjects records and applies objects that belong to no component, and returns them as the server has them.
// It takes over its argument. sensitive says that they may hold a value from a Secret.
func (d *Delivery) ApplyObjects(ctx context.Context, objects []*unstructured.Unstructured, sensitive bool) ([]json.RawMessage, error) {
	b := &batch{Delivery: d, errs: make([]error, 1)}
	parcels := make([]*parcel, len(objects))
	for i, object := range objects {
		cluster, _, _ := unstructured.NestedString(object.Object, "metadata", "labels", oam.LabelCluster)
		if err := errors.Join(apply.Own(object, d.owner()), apply.SetLabel(object, oam.LabelCluster, cluster)); err != nil {
			return nil, fmt.Errorf("labelling %s: %w", live.RefOf(object), err)
		}
		parcels[i] = &parcel{object: object, notes: tracker.Notes{Sensitive: sensitive}}
	}
	if b.deliver(ctx, parcels); b.errs[0] != nil {
		return nil, b.errs[0]
	}
	applied := make([]json.RawMessage, len(parcels))
	for i, p := range parcels {
		object, err := d.read(ctx, p.manifest.Ref)
		if err != nil {
			return nil, err
		}
		if object == nil {
			return nil, fmt.Errorf("%s was removed as soon as it was applied", p.manifest.Ref)
		}
		applied[i] = object.JSON
	}
	return applied, nil
}

// DeleteObject deletes what a step names, with the protections of every other deletion. It need not be the
// Application's, but must be no other's. It reports whether the object is gone or released yet. While deletion
// protection holds it, the error says how to confirm, and apply.IsTransient is true of it.
func (d *Delivery) DeleteObject(ctx context.Context, ref live.Ref) (done bool, err error) {
	if ref, err = d.shared.Applier.Permit(d.owner(), ref); err != nil {
		return false, err
	}
	if err := mayDelete(d.guards()...); err != nil {
		return false, err
	}
	object, err := d.read(ctx, ref)
	if err != nil {
		return false, err
	}
	entries := d.entriesFor(ref.Key)
	removal := d.removalOf(ref, entries)
	// What a step has once handed over is another's now, and asking again is no error.
	removal.Named = !slices.ContainsFunc(entries, func(entry v1beta1.ManagedResource) bool { return tracker.NotesOf(entry).Spared })
	// The mark comes first, or repair would bring the object back.
	if err := d.Ledger.MarkDeleted(ctx, ref.Key, object != nil && removal.MaySpare(object)); err != nil {
		return false, err
	}
	d.forgetDerived()
	if done, err = d.shared.Applier.Remove(d.AsApplication(ctx), d.owner(), removal); !done && object != nil && object.Owner.Name == "" {
		d.awaitObject(ref, object)
	}
	return done, err
}

// Observed is the live objects of a unit, as a step sees them.
type Observed struct {
	Output  json.RawMessage            `json:"output,omitempty"`
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
	// Sensitive is true if any of them is a Secret, or may hold a value from one.
	Sensitive bool `json:"-"`
}

// Observe returns the live objects that the run has recorded for a unit.
func (d *Delivery) Observe(ctx context.Context, unit Unit) (Observed, error) {
	observed := Observed{Outputs: map[string]json.RawMessage{}}
	for _, entry := range d.entriesOf(unit) {
		object, err := d.read(ctx, live.RefFrom(entry.ClusterObjectReference))
		switch {
		case err != nil:
			return observed, err
		case object == nil:
			continue
		case entry.Trait == "":
			observed.Output = object.JSON
		default:
			key, _ := outputOf(entry, object)
			observed.Outputs[key] = object.JSON
		}
		observed.Sensitive = observed.Sensitive || tracker.KeyOf(entry).IsSecret() || tracker.NotesOf(entry).Sensitive
	}
	return observed, nil
}

// Render returns a unit's objects and applies nothing. sensitive says that they may hold a value from a Secret.
func (d *Delivery) Render(ctx context.Context, unit Unit) (objects []*unstructured.Unstructured, sensitive bool, err error) {
	ctx = steps.WithSensitiveInputs(ctx) // the step may have put anything into the properties
	result, err := d.renderWith(d.ForCharts(ctx, unit.Placement.Cluster, false), d.shared.Renderer, unit, false)
	return result.Objects, result.Sensitive || revision.HasPlaceholders(unit.Component), err
}

// Cluster returns the control plane. Requests that are made for the Application take the context of AsApplication.
func (d *Delivery) Cluster() *objcache.Cluster { return d.shared.Cluster }

// Await notes that something waits for objects which the Application does not own. since is the version that was seen.
func (d *Delivery) Await(interest live.Interest, since string) {
	if d.Awaited == nil {
		d.Awaited = map[live.Interest]string{}
	}
	d.Awaited[interest] = since
}
