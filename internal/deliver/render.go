package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cueeval"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/metrics"
	"mizzen.dev/mizzen/internal/render"
)

// render returns a component's objects, which belong to the caller. late adds those of its PostDispatch traits.
func (d *Delivery) render(ctx context.Context, component v1beta1.Component, late bool) ([]*unstructured.Unstructured, error) {
	if objects, done := d.rendered[component.Name]; done && !late {
		delete(d.rendered, component.Name)
		return objects, nil
	}
	objects, err := d.renderWith(d.asApplication(ctx), d.shared.Renderer, component, late)
	if invalid, is := errors.AsType[*render.InvalidError](err); is && late && invalid.Incomplete {
		return nil, errors.New(invalid.Error()) // the workload's status may yet get the field
	}
	return objects, err
}

func (d *Delivery) renderWith(ctx context.Context, renderer *render.Renderer, component v1beta1.Component, late bool) ([]*unstructured.Unstructured, error) {
	input := d.input(component)
	input.PostDispatch = late
	var err error
	if input.LiveWorkload, err = d.liveWorkload(ctx, component.Name); err != nil {
		return nil, err
	}
	return d.measure("component", input, func(input render.Input) (*render.Result, error) { return renderer.Component(ctx, input) })
}

func (d *Delivery) renderPolicy(ctx context.Context, renderer *render.Renderer, policy v1beta1.ApplicationPolicy) ([]*unstructured.Unstructured, error) {
	return d.measure("policy", d.input(v1beta1.Component{}), func(input render.Input) (*render.Result, error) {
		return renderer.Policy(d.asApplication(ctx), input, policy)
	})
}

// measure completes the input, and times the render.
func (d *Delivery) measure(kind string, input render.Input, do func(render.Input) (*render.Result, error)) ([]*unstructured.Unstructured, error) {
	var err error
	if input.ClusterVersion, err = d.shared.clusterVersion(); err != nil {
		return nil, err
	}
	start := time.Now()
	result, err := do(input)
	if err == nil {
		metrics.Since(metrics.Renders.WithLabelValues(kind, "success"), start)
		return result.Objects, nil
	}
	if !errors.Is(err, render.ErrNeedsCall) {
		metrics.Since(metrics.Renders.WithLabelValues(kind, "error"), start)
	}
	return nil, d.noteSlow(err)
}

// noteSlow remembers an evaluation that goes on in the background, and returns err.
func (d *Delivery) noteSlow(err error) error {
	if slow, is := errors.AsType[*cueeval.SlowError](err); is && d.Slow == nil {
		d.Slow = slow.Done
	}
	return err
}

func (d *Delivery) input(component v1beta1.Component) render.Input {
	return render.Input{Application: d.subject(), Revision: d.Revision.Ref, Definitions: d.definitions(), Component: component}
}

func (d *Delivery) definitions() *v1beta1.Definitions { return &d.Revision.Snapshot.Definitions }

func (d *Delivery) objectPolicies() []v1beta1.ApplicationPolicy {
	return render.ObjectPolicies(d.definitions(), &d.Revision.Snapshot.Application.Spec)
}

// subject is the Application that templates see: the revision's spec, with today's metadata unless a publishVersion freezes that too.
func (d *Delivery) subject() *v1beta1.Application {
	subject := &v1beta1.Application{ObjectMeta: d.App.ObjectMeta, Spec: d.Revision.Snapshot.Application.Spec}
	if stored := d.Revision.Object; stored != nil && d.Revision.Freezes(d.App) {
		subject.Labels, subject.Annotations = d.Revision.Snapshot.Application.Labels, stored.Annotations
	}
	return subject
}

// liveWorkload returns the workload that any run has applied for a component, or nil.
func (d *Delivery) liveWorkload(ctx context.Context, component string) (json.RawMessage, error) {
	for _, t := range d.Ledger.All() {
		i := slices.IndexFunc(t.Entries, func(entry v1beta1.ManagedResource) bool {
			return entry.Component == component && entry.Trait == "" && entry.Creator != creatorPolicy
		})
		if i < 0 {
			continue
		}
		object, err := d.read(ctx, live.RefFrom(t.Entries[i].ClusterObjectReference))
		if object == nil {
			if meta.IsNoMatchError(err) {
				return nil, nil // the kind has left the cluster, which may be why the Application was edited
			}
			return nil, err
		}
		return object.JSON, nil
	}
	return nil, nil
}
