package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// trial renders each component as its next revision would, with no live object and no call that does I/O.
func (r *review) trial(ctx context.Context, defs *v1beta1.Definitions, v *verdict) error {
	version, err := fact(r.admitter, "version", r.discovery.ServerVersion)
	if err != nil {
		return fmt.Errorf("reading the cluster's version: %w", err)
	}
	in := render.Input{Application: r.object, Revision: r.nextRevision(), Definitions: defs, ClusterVersion: *version}
	later := r.laterValues()
	var objects int
	var size int64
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
			return v.passSlow(ctx, componentsPath.Index(i), err)
		}
		for _, object := range result.Objects {
			encoded, err := json.Marshal(object.Object)
			if err != nil {
				return err
			}
			objects, size = objects+1, size+int64(len(encoded))
		}
		if !r.rendersWithinLimits(objects, size, v) {
			break
		}
	}
	return nil
}

func (r *review) rendersWithinLimits(objects int, size int64, v *verdict) bool {
	switch limits := r.Limits; {
	case objects > limits.RenderedObjects:
		v.refuse(componentsPath, "the Application renders more than the limit of %d objects (--max-rendered-objects)", limits.RenderedObjects)
	case size > limits.RenderedBytes:
		v.refuse(componentsPath, "the Application renders more than the limit of %d bytes (--max-rendered-bytes)", limits.RenderedBytes)
	default:
		return true
	}
	return false
}

func (r *review) nextRevision() v1beta1.RevisionReference {
	var number int64 = 1
	if r.old != nil && r.old.Status.LatestRevision != nil {
		number += r.old.Status.LatestRevision.Revision
	}
	return v1beta1.RevisionReference{Name: fmt.Sprintf("%s-v%d", r.object.Name, number), Revision: number}
}

// component returns an empty result for one that does not render.
func (r *review) component(ctx context.Context, in render.Input, path *field.Path, v *verdict) (*render.Result, error) {
	findings, err := r.renderer.Properties(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, unknown := range findings.Unknown {
		v.report(r.RefuseUnknown, path, unknown)
	}
	if r.RefuseMissing {
		for _, missing := range findings.Missing {
			v.report(true, path, missing)
		}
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
	case !r.RefuseMissing || !slices.ContainsFunc(findings.Missing, func(m *render.InvalidError) bool { return m.TraitIndex == invalid.TraitIndex }):
		v.report(r.RefuseMissing, path, invalid)
	}
	return &render.Result{}, nil
}

// report places a fault under its component's path, as a problem or as a warning.
func (v *verdict) report(refuse bool, path *field.Path, fault *render.InvalidError) {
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
