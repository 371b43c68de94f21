package deliver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/live"
	"mizzen.dev/mizzen/internal/metrics"
	"mizzen.dev/mizzen/internal/render"
)

// Preflight renders every component, so that a mistake or a passed limit anywhere is found before anything is applied.
// Such a failure is a *render.InvalidError.
func (d *Delivery) Preflight(ctx context.Context) error {
	var count int
	var size int64
	rendered := map[string][]*unstructured.Unstructured{}
	for _, component := range d.Revision.Snapshot.Application.Spec.Components {
		objects, err := d.render(ctx, component)
		if err != nil {
			return err
		}
		if count += len(objects); count > d.shared.MaxObjects {
			return &render.InvalidError{Component: component.Name,
				Problem: fmt.Sprintf("the Application renders more than the limit of %d objects (--max-rendered-objects)", d.shared.MaxObjects)}
		}
		for _, object := range objects {
			encoded, err := json.Marshal(object.Object)
			if err != nil {
				return err
			}
			size += int64(len(encoded))
		}
		if size > d.shared.MaxBytes {
			return &render.InvalidError{Component: component.Name,
				Problem: fmt.Sprintf("the Application renders more than the limit of %d bytes (--max-rendered-bytes)", d.shared.MaxBytes)}
		}
		rendered[component.Name] = objects
	}
	d.rendered = rendered
	return nil
}

// render returns a component's objects, which belong to the caller.
func (d *Delivery) render(ctx context.Context, component v1beta1.Component) ([]*unstructured.Unstructured, error) {
	if objects, done := d.rendered[component.Name]; done {
		delete(d.rendered, component.Name)
		return objects, nil
	}
	input := render.Input{Application: d.subject(), Revision: d.Revision.Ref, Definitions: &d.Revision.Snapshot.Definitions, Component: component}
	var err error
	if input.ClusterVersion, err = d.shared.clusterVersion(); err != nil {
		return nil, err
	}
	if input.LiveWorkload, err = d.liveWorkload(ctx, component.Name); err != nil {
		return nil, err
	}
	start := time.Now()
	result, err := d.shared.Renderer.Component(ctx, input)
	if err != nil {
		metrics.Since(metrics.Renders.WithLabelValues("component", "error"), start)
		return nil, err
	}
	metrics.Since(metrics.Renders.WithLabelValues("component", "success"), start)
	return result.Objects, nil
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
		i := slices.IndexFunc(t.Entries, func(entry v1beta1.ManagedResource) bool { return entry.Component == component && entry.Trait == "" })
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
