package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/render"
)

// tally counts what an Application renders against its limits.
type tally struct {
	objects int
	bytes   int64
}

func (t tally) check(limits *Deliverer, component string) error {
	over := func(limit int64, unit, flag string) error {
		return &render.InvalidError{Component: component, Problem: fmt.Sprintf("the Application renders more than the limit of %d %s (%s)", limit, unit, flag)}
	}
	switch {
	case t.objects > limits.MaxObjects:
		return over(int64(limits.MaxObjects), "objects", "--max-rendered-objects")
	case t.bytes > limits.MaxBytes:
		return over(limits.MaxBytes, "bytes", "--max-rendered-bytes")
	default:
		return nil
	}
}

func (t *tally) add(objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		encoded, err := json.Marshal(object.Object)
		if err != nil {
			return err
		}
		t.objects, t.bytes = t.objects+1, t.bytes+int64(len(encoded))
	}
	return nil
}

// Preflight renders everything, so that a mistake or a passed limit anywhere is found before anything is applied.
// Such a failure is a *render.InvalidError. Templates that call out are left until their turn. It returns warnings about properties.
func (d *Delivery) Preflight(ctx context.Context) (warnings []string, err error) {
	var total tally
	count := func(name string, objects []*unstructured.Unstructured, err error) error {
		if errors.Is(err, render.ErrNeedsCall) {
			return nil
		}
		if err == nil {
			err = total.add(objects)
		}
		if err != nil {
			return err
		}
		return total.check(d.shared, name)
	}
	rendered := map[string][]*unstructured.Unstructured{}
	for _, component := range d.Revision.Snapshot.Application.Spec.Components {
		objects, err := d.renderWith(ctx, d.shared.TrialRenderer, component, false)
		if err == nil {
			rendered[component.Name] = objects
		}
		if err := count(component.Name, objects, err); err != nil {
			return nil, err
		}
		unknown, err := d.checkProperties(ctx, component)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, unknown...)
	}
	for _, policy := range d.objectPolicies() {
		objects, err := d.renderPolicy(ctx, d.shared.TrialRenderer, policy)
		if err := count(policy.Name, objects, err); err != nil {
			return nil, err
		}
	}
	d.rendered = rendered
	return warnings, nil
}

// checkProperties does what admission would, since nothing says that it has.
func (d *Delivery) checkProperties(ctx context.Context, component v1beta1.Component) (warnings []string, err error) {
	if d.hasStage(component, v1beta1.StagePostDispatch) {
		// Only a fault in a property is sure to last until the workload has a status.
		_, err := d.renderWith(ctx, d.shared.TrialRenderer, component, true)
		if invalid, is := errors.AsType[*render.InvalidError](err); is && invalid.Field != "" {
			return nil, err
		}
	}
	findings, err := d.shared.TrialRenderer.Properties(ctx, d.input(component))
	switch {
	case err != nil:
		return nil, d.noteSlow(err)
	case d.shared.RefuseUnknown && len(findings.Unknown) > 0:
		return nil, findings.Unknown[0]
	case d.shared.RefuseMissing && len(findings.Missing) > 0:
		return nil, findings.Missing[0]
	}
	for _, unknown := range findings.Unknown {
		warnings = append(warnings, unknown.Error())
	}
	return warnings, nil
}
