package render

import (
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// StageOf returns the stage that a trait type's definition asks for.
func StageOf(defs *v1beta1.Definitions, traitType string) v1beta1.Stage {
	def := FindTrait(defs, traitType)
	if def == nil || def.Stage != v1beta1.StagePreDispatch && def.Stage != v1beta1.StagePostDispatch {
		return v1beta1.StageDefaultDispatch
	}
	return def.Stage
}

// HasStage reports whether any of a component's traits is of a stage.
func HasStage(defs *v1beta1.Definitions, component v1beta1.Component, stage v1beta1.Stage) bool {
	return slices.ContainsFunc(component.Traits, func(trait v1beta1.Trait) bool { return StageOf(defs, trait.Type) == stage })
}

// StageOfObject returns the stage of a component's object, from its label trait.oam.dev/type.
func StageOfObject(defs *v1beta1.Definitions, component v1beta1.Component, traitLabel string) v1beta1.Stage {
	for _, trait := range component.Traits {
		if ExposedType(trait.Type) == traitLabel {
			return StageOf(defs, trait.Type)
		}
	}
	return v1beta1.StageDefaultDispatch
}

// Varies reports whether a component may render otherwise with no edit, because a template reads the live
// workload or calls out. late is for its PostDispatch traits, and early for the rest.
func (r *Renderer) Varies(defs *v1beta1.Definitions, component v1beta1.Component) (early, late bool) {
	if source, err := componentSource(defs, component.Type); err == nil {
		usage := r.inspector.Usage(source)
		early = usage.Calls || usage.Context.Field("output") != nil
	}
	for _, trait := range component.Traits {
		source, err := traitSource(defs, trait.Type)
		if err != nil {
			continue
		}
		if usage := r.inspector.Usage(source); !usage.Calls && usage.Context.Field("output").Field("status") == nil {
			continue
		}
		if r.isLate(defs, trait) {
			late = true
		} else {
			early = true
		}
	}
	return early, late
}

// isLate reports whether a trait is left out until the workload is healthy.
func (r *Renderer) isLate(defs *v1beta1.Definitions, trait v1beta1.Trait) bool {
	return !r.options.SingleStage && StageOf(defs, trait.Type) == v1beta1.StagePostDispatch
}
