package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/limits"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// trial renders each component as its next revision would, with no live object and no call that does I/O.
func (r *review) trial(ctx context.Context, defs *v1beta1.Definitions, v *result) error {
	version, err := fact(r.admitter, "version", r.discovery.ServerVersion)
	if err != nil {
		return fmt.Errorf("reading the cluster's version: %w", err)
	}
	in := render.Input{Application: r.object, Revision: r.nextRevision(), Definitions: defs, ClusterVersion: *version}
	later := r.runtimeValues()
	var size limits.Size
	for i, component := range r.object.Spec.Components {
		if revision.RefersToObjects(component) {
			// Its objects are read only by the controller, and as the Application.
			if _, err := r.RefObjects.SourcesOf(component, r.object.Namespace); err != nil {
				v.refuse(componentsPath.Index(i), "%v", err)
			}
			continue
		}
		in.Component = component
		in.Component.Inputs = later.inputsOf(component)
		result, err := r.component(ctx, in, componentsPath.Index(i), v)
		if err != nil {
			return v.warnIfSlow(ctx, componentsPath.Index(i), err)
		}
		if err := size.Add(result.Objects...); err != nil {
			return err
		}
		if err := r.Limits.CheckRendered(size); err != nil {
			v.refuse(componentsPath, "%v", err)
			break
		}
	}
	return nil
}

func (r *review) nextRevision() v1beta1.RevisionReference {
	return revision.Next(&v1beta1.Application{ObjectMeta: r.object.ObjectMeta, Status: cmp.Or(r.old, &v1beta1.Application{}).Status}, nil, "")
}

// component returns an empty result for one that does not render.
func (r *review) component(ctx context.Context, in render.Input, path *field.Path, v *result) (*render.Result, error) {
	findings := r.renderer.Properties(in)
	refused, ignored := findings.Split(r.Properties)
	for _, property := range refused {
		v.report(true, path, property)
	}
	for _, property := range ignored {
		v.report(false, path, property)
	}
	result, err := r.renderer.Component(ctx, in)
	invalid, isInvalid := errors.AsType[*render.InvalidError](err)
	awaitsValues := len(in.Component.Inputs) > 0
	switch {
	case errors.Is(err, render.ErrNeedsCall):
	case !isInvalid:
		return result, err
	case !invalid.Incomplete:
		// A fault that is no property's may be mended by a value that comes later.
		v.report(invalid.Field != "" || !awaitsValues, path, invalid)
	case invalid.Field == "" || awaitsValues:
	case !r.Properties.RefuseMissing || !slices.ContainsFunc(findings.Missing, func(m *render.InvalidError) bool { return m.TraitIndex == invalid.TraitIndex }):
		v.report(r.Properties.RefuseMissing, path, invalid)
	}
	return &render.Result{}, nil
}

// report places a fault under its component's path, as a problem or as a warning.
func (v *result) report(refuse bool, path *field.Path, fault *render.InvalidError) {
	if fault.TraitIndex != cueeval.NoTrait {
		path = path.Child("traits").Index(fault.TraitIndex)
	}
	if fault.Field != "" {
		path = path.Child("properties", fault.Field)
	}
	if refuse {
		v.refuse(path, "%v", fault)
	} else {
		v.warn(path, "%v", fault)
	}
}
