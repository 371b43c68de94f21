package deliver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/render"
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

// Preflight renders the policies, and units that the run is sure to deliver as given, so that a mistake or a passed limit
// is found before anything is applied. Such a failure is a *render.InvalidError. Templates that call out are left until
// their turn. It returns warnings about properties. keep says that no component is ever dispatched in another form, so that
// the objects can be used.
func (d *Delivery) Preflight(ctx context.Context, units []Unit, keep bool) (warnings []string, err error) {
	var total tally
	count := func(name string, result render.Result, err error) error {
		if errors.Is(err, render.ErrNeedsCall) {
			return nil
		}
		if err == nil {
			err = total.add(result.Objects)
		}
		if err != nil {
			return err
		}
		return total.check(d.shared, name)
	}
	rendered := map[string]render.Result{}
	for _, unit := range units {
		result, err := d.renderWith(ctx, d.shared.TrialRenderer, unit, false)
		if cluster.IsUnreachable(err) || cluster.IsUnknown(err) {
			continue // its step will say so; the steps before it need not wait
		}
		if err == nil && keep {
			rendered[unit.Component.Name] = result
		}
		if err := count(unit.Component.Name, result, err); err != nil {
			return nil, err
		}
		unknown, err := d.checkProperties(ctx, unit)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, unknown...)
	}
	for _, policy := range d.objectPolicies() {
		result, err := d.renderPolicy(ctx, d.shared.TrialRenderer, policy)
		if err := count(policy.Name, result, err); err != nil {
			return nil, err
		}
	}
	d.rendered = rendered
	return warnings, nil
}

// checkProperties does what admission would, since nothing says that it has.
func (d *Delivery) checkProperties(ctx context.Context, unit Unit) (warnings []string, err error) {
	if d.hasStage(unit.Component, v1beta1.StagePostDispatch) {
		// Only a fault in a property is sure to last until the workload has a status.
		_, err := d.renderWith(ctx, d.shared.TrialRenderer, unit, true)
		if invalid, is := errors.AsType[*render.InvalidError](err); is && invalid.Field != "" {
			return nil, err
		}
	}
	findings, err := d.shared.TrialRenderer.Properties(ctx, d.input(unit))
	switch {
	case err != nil:
		return nil, d.NoteSlow(err)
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
