package webhook

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// immutables pairs components by name, and their traits by type and order. A change of pin is no change of type.
func (r *review) immutables(ctx context.Context, defs *v1beta1.Definitions, v *result) error {
	if r.old == nil || r.object.Annotations[oam.AnnotationForceParameterMutations] == "true" {
		return nil
	}
	earlier := map[string]v1beta1.Component{}
	for _, component := range r.old.Spec.Components {
		earlier[component.Name] = component
	}
	for i, component := range r.object.Spec.Components {
		old, path := earlier[component.Name], componentsPath.Index(i)
		if def := render.FindComponent(defs, component.Type); def != nil && bareName(old.Type) == bareName(component.Type) {
			if err := r.compare(ctx, catalog.Template(def.Schematic, def.Extension), old.Properties, component.Properties, path, v); err != nil {
				return err
			}
		}
		unpaired := slices.Clone(old.Traits)
		for j, trait := range component.Traits {
			def := render.FindTrait(defs, trait.Type)
			k := slices.IndexFunc(unpaired, func(t v1beta1.Trait) bool { return bareName(t.Type) == bareName(trait.Type) })
			if def == nil || k < 0 {
				continue
			}
			err := r.compare(ctx, catalog.Template(def.Schematic, def.Extension), unpaired[k].Properties, trait.Properties, path.Child("traits").Index(j), v)
			if err != nil {
				return err
			}
			unpaired = slices.Delete(unpaired, k, k+1)
		}
	}
	return nil
}

func (r *review) compare(ctx context.Context, template string, old, now *runtime.RawExtension, path *field.Path, v *result) error {
	before, after := rawOf(old), rawOf(now)
	if len(before) == 0 || bytes.Equal(before, after) || !strings.Contains(template, "+immutable") {
		return nil
	}
	answer, err := r.evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: template}})
	if limit, exceeded := errors.AsType[*cueeval.LimitError](err); exceeded {
		answer.Problem = limit.Error() // Trying again would not help.
	} else if err != nil {
		return err
	}
	if len(answer.OpenAPI) == 0 {
		v.warn(path.Child("properties"), "immutable properties were not checked, because the definition has no schema: %s", answer.Problem)
		return nil
	}
	parameters, err := schema.Parse(answer.OpenAPI)
	if err != nil {
		return err
	}
	changed, err := parameters.ImmutableChanges(before, after)
	for _, property := range changed {
		v.refuse(path.Child("properties", property), "it is immutable, so it cannot be changed or removed; to force it, annotate the Application with %s=true",
			oam.AnnotationForceParameterMutations)
	}
	return err
}

func rawOf(properties *runtime.RawExtension) []byte {
	if properties == nil {
		return nil
	}
	return properties.Raw
}
