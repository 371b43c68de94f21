package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/process/metrics"
)

// render returns an order's objects, which belong to the caller. late adds those of its PostDispatch traits.
func (d *Delivery) render(ctx context.Context, order Order, late bool) (result render.Result, err error) {
	result, done := d.rendered[order.Component.Name]
	if delete(d.rendered, order.Component.Name); !done || late || order.Placement != (render.Placement{}) {
		result, err = d.renderOrder(d.ForCharts(ctx, order.Placement.Cluster, order.Sensitive), d.shared.Renderer, order, late)
	}
	if invalid, is := errors.AsType[*render.InvalidError](err); is && late && invalid.Incomplete {
		return result, errors.New(invalid.Error()) // the workload's status may yet get the field
	}
	for _, object := range result.Objects {
		if order.Amend != nil && err == nil {
			err = order.Amend(object)
		}
	}
	return result, err
}

func (d *Delivery) renderWith(ctx context.Context, renderer *render.Renderer, unit Unit, late bool) (render.Result, error) {
	return d.renderOrder(ctx, renderer, Order{Unit: unit}, late)
}

func (d *Delivery) renderOrder(ctx context.Context, renderer *render.Renderer, order Order, late bool) (result render.Result, err error) {
	cluster.Visit(ctx, order.Placement.Cluster)
	input := d.input(order.Unit)
	input.PostDispatch = late
	if input.LiveWorkload, err = d.liveWorkload(ctx, d.SiteOf(order.Unit)); err != nil {
		return result, err
	}
	if input.Component, err = d.withSecrets(ctx, order.Component); err != nil {
		return result, err
	}
	// The objects of ref-objects are plain copies, but a trait may put a copied Secret's values anywhere.
	seesSecrets := revision.HasPlaceholders(order.Component) && len(order.Component.Traits) > 0 || renderer.ReadsLiveSecret(input)
	calls := d.ForTemplates(ctx, order.Component.Name)
	if seesSecrets || order.Sensitive {
		calls = steps.WithSensitiveInputs(calls)
	}
	input.Sensitive = revision.HasPlaceholders(order.Component) || order.Sensitive
	input.KeyedHash = func(purpose, hash string) (string, error) {
		return d.shared.Key.Hash(ctx, purpose, d.App.Namespace, d.App.Name, hash)
	}
	input.HasObject = func(kind, name string) bool { return d.Ledger.HasObject(kind, name) }
	result, err = d.measure("component", input, func(input render.Input) (*render.Result, error) { return renderer.Component(calls, input) })
	if seesSecrets {
		result.Sensitive, err = true, redact.Error(err)
	}
	return result, err
}

func (d *Delivery) renderPolicy(ctx context.Context, renderer *render.Renderer, policy v1beta1.ApplicationPolicy) (render.Result, error) {
	return d.measure("policy", d.input(Unit{}), func(input render.Input) (*render.Result, error) {
		return renderer.Policy(d.ForTemplates(d.ForCharts(ctx, "", false), ""), input, policy)
	})
}

// measure completes the input, and times the render.
func (d *Delivery) measure(kind string, input render.Input, do func(render.Input) (*render.Result, error)) (render.Result, error) {
	var err error
	if input.ClusterVersion, err = d.shared.Cluster.Version(input.Placement.Cluster); err != nil {
		return render.Result{}, err
	}
	start := time.Now()
	result, err := do(input)
	if err == nil {
		metrics.Since(metrics.Renders.WithLabelValues(kind, "success"), start)
		return *result, nil
	}
	if !errors.Is(err, render.ErrNeedsCall) {
		metrics.Since(metrics.Renders.WithLabelValues(kind, "error"), start)
	}
	return render.Result{}, d.NoteSlow(err)
}

// NoteSlow remembers an evaluation that goes on in the background, and returns err.
func (d *Delivery) NoteSlow(err error) error {
	if slow, is := errors.AsType[*cueeval.SlowError](err); is && d.Slow == nil {
		d.Slow = slow.Done
	}
	return err
}

func (d *Delivery) input(unit Unit) render.Input {
	return render.Input{Application: d.Subject(), Revision: d.Revision.Ref, Definitions: d.definitions(), Component: unit.Component, Placement: unit.Placement, Custom: d.Revision.Custom()}
}

func (d *Delivery) definitions() *v1beta1.Definitions { return &d.Revision.Snapshot.Definitions }

func (d *Delivery) objectPolicies() []v1beta1.ApplicationPolicy {
	return render.ObjectPolicies(d.definitions(), &d.Revision.Snapshot.Application.Spec)
}

// Subject is the Application that templates see: the revision's spec, with today's metadata unless a publishVersion freezes that too.
func (d *Delivery) Subject() *v1beta1.Application {
	subject := &v1beta1.Application{ObjectMeta: d.App.ObjectMeta, Spec: d.Revision.Snapshot.Application.Spec}
	if stored := d.Revision.Object; stored != nil && d.Revision.Freezes(d.App) {
		subject.Labels, subject.Annotations = d.Revision.Snapshot.Application.Labels, stored.Annotations
	}
	return subject
}

// liveWorkload returns the workload that any run has applied at a site, or nil.
func (d *Delivery) liveWorkload(ctx context.Context, site Site) (json.RawMessage, error) {
	for _, t := range d.Ledger.All() {
		i := slices.IndexFunc(t.Entries, func(entry v1beta1.ManagedResource) bool {
			return entry.Component == site.Component && entry.Trait == "" && entry.Creator != creatorPolicy && d.siteOfEntry(entry) == site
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
