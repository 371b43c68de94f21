package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/apply"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/prune"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// ApplyObjects records and applies objects that belong to no component, and returns them as the server has them.
// It takes over its argument. sensitive says that they may hold a value from a Secret.
func (d *Delivery) ApplyObjects(ctx context.Context, step Step, objects []*unstructured.Unstructured, sensitive bool) ([]json.RawMessage, error) {
	b := d.newBatch(1)
	all := make([]*rendered, len(objects))
	for i, object := range objects {
		cluster, _, _ := unstructured.NestedString(object.Object, "metadata", "labels", oam.LabelCluster)
		if err := errors.Join(apply.Own(object, d.Target.Owner()), apply.SetLabel(object, oam.LabelCluster, cluster)); err != nil {
			return nil, fmt.Errorf("labelling %s: %w", live.RefOf(object), err)
		}
		all[i] = &rendered{step: step, object: object, metadata: inventory.Metadata{Sensitive: sensitive}}
	}
	b.apply(ctx, all)
	if b.errs[0] != nil {
		return nil, b.errs[0]
	}
	inv := d.Inventory()
	applied, recorded := make([]json.RawMessage, len(all)), inv.Recorded()
	for i, o := range all {
		object, err := d.readEntry(ctx, inv.Current, recorded[o.manifest.Ref.Key])
		if err != nil {
			return nil, err
		}
		if object == nil {
			return nil, fmt.Errorf("%s was removed as soon as it was applied", o.manifest.Ref)
		}
		applied[i] = object.JSON
	}
	return applied, nil
}

// DeleteObject deletes what a step names, with the protections of every other deletion. It need not be the
// Application's, but must be no other's. It reports whether the object is gone or released yet. While deletion
// protection holds it, the error says how to confirm, and apply.IsTransient is true of it.
func (d *Delivery) DeleteObject(ctx context.Context, ref live.Ref) (done bool, err error) {
	return d.deleteObject(ctx, ref, d.CheckCluster)
}

func atAnyTime(context.Context, string) error { return nil }

// deleteObject asks mayDelete only about an object that is there.
func (d *Delivery) deleteObject(ctx context.Context, ref live.Ref, mayDelete func(ctx context.Context, cluster string) error) (done bool, err error) {
	ref, err = d.Client.permit(ref)
	if err != nil {
		return false, err
	}
	if err := prune.CheckPolicies(d.Target.ProtectingRules()...); err != nil {
		return false, err
	}
	object, err := d.Client.read(ctx, ref)
	if err != nil {
		return false, err
	}
	if object != nil && !object.Deleting {
		if err := mayDelete(ctx, ref.Cluster); err != nil {
			return false, err
		}
	}
	removal := prune.ByStep(d.Inventory(), ref)
	// The mark comes first, or repair would bring the object back.
	if err := d.trackers.MarkDeleted(ctx, ref.Key, object != nil && removal.MayKeep(object)); err != nil {
		return false, err
	}
	done, err = d.Client.remove(ctx, removal)
	if !done && object != nil && object.Owner.Name == "" {
		d.setup.Waits.ForObject(ref, object)
	}
	return done, err
}

// Outputs is the objects of an instance, as a step sees them.
type Outputs struct {
	Output  json.RawMessage            `json:"output,omitempty"`
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
	// Sensitive is true if any of them is a Secret, or may hold a value from one.
	Sensitive bool `json:"-"`
}

// Fields returns the objects as the expressions of a step's outputs see them.
func (o Outputs) Fields() map[string]json.RawMessage {
	fields := map[string]json.RawMessage{"outputs": cueeval.Object(o.Outputs)}
	if o.Output != nil {
		fields["output"] = o.Output
	}
	return fields
}

// Outputs returns the live objects that the run has recorded for an instance.
func (d *Delivery) Outputs(ctx context.Context, instance render.Instance) (Outputs, error) {
	outputs, in := Outputs{Outputs: map[string]json.RawMessage{}}, d.Inventory().Instances()
	for _, entry := range in.EntriesOf(in.IDOf(instance)) {
		object, err := d.readEntry(ctx, in.Tracker, entry)
		switch {
		case err != nil:
			return outputs, err
		case object == nil:
			continue
		case entry.Trait == "":
			outputs.Output = object.JSON
		default:
			key, _ := inventory.OutputOf(entry, object)
			outputs.Outputs[key] = object.JSON
		}
		outputs.Sensitive = outputs.Sensitive || inventory.KeyOf(entry).IsSecret() || inventory.MetadataOf(entry).Sensitive
	}
	return outputs, nil
}

// Render returns an instance's objects and applies nothing. sensitive says that they may hold a value from a Secret.
func (d *Delivery) Render(ctx context.Context, instance render.Instance) (objects []*unstructured.Unstructured, sensitive bool, err error) {
	ctx = steps.WithSensitiveInputs(ctx) // the step may have put anything into the properties
	result, err := d.renderer.component(d.ForCharts(ctx, instance.Placement.Cluster, false), d.shared.Renderer, Request{Instance: instance}, false)
	return result.Objects, result.Sensitive || revision.HasPlaceholders(instance.Component), err
}

// StepTemplate gives the source of a workflow step its properties and its context.
func (d *Delivery) StepTemplate(step render.Step, source string, properties *runtime.RawExtension) (cueeval.Template, error) {
	input, err := d.renderer.input(render.Instance{})
	if err != nil {
		return cueeval.Template{}, err
	}
	return d.shared.Renderer.StepTemplate(input, step, source, properties)
}
