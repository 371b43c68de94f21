package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// ExposedType spells a type as labels, names and status do: web@v3 becomes web-v3.
func ExposedType(typ string) string {
	return strings.Replace(typ, "@", "-", 1)
}

// FindComponent returns the definition of a component type, or nil. A WorkloadDefinition stands
// in where no ComponentDefinition has the name.
func FindComponent(defs *v1beta1.Definitions, typ string) *v1beta1.ComponentDefinitionSpec {
	if defs == nil {
		return nil
	}
	if def := find(defs.ComponentDefinitions, typ); def != nil {
		return &def.Spec
	}
	def := find(defs.WorkloadDefinitions, typ)
	if def == nil {
		return nil
	}
	spec := &v1beta1.ComponentDefinitionSpec{Status: def.Spec.Status, Extension: def.Spec.Extension}
	if def.Spec.Schematic != nil {
		spec.Schematic = &def.Spec.Schematic.Schematic
	}
	return spec
}

// FindTrait returns the definition of a trait type, or nil.
func FindTrait(defs *v1beta1.Definitions, typ string) *v1beta1.TraitDefinitionSpec {
	if defs == nil {
		return nil
	}
	if def := find(defs.TraitDefinitions, typ); def != nil {
		return &def.Spec
	}
	return nil
}

// WorkloadIsManaged reports whether one of the component's traits takes the place of its workload.
func WorkloadIsManaged(defs *v1beta1.Definitions, component v1beta1.Component) bool {
	for _, trait := range component.Traits {
		if def := FindTrait(defs, trait.Type); def != nil && def.ManageWorkload {
			return true
		}
	}
	return false
}

// find tries the pinned name first. Revisions that vela-core wrote have only the bare one.
func find[D any](defs map[string]*D, typ string) *D {
	if def := defs[typ]; def != nil {
		return def
	}
	bare, _, _ := strings.Cut(typ, "@")
	return defs[bare]
}

func componentSource(defs *v1beta1.Definitions, typ string) (string, error) {
	def := FindComponent(defs, typ)
	if def == nil {
		return "", fmt.Errorf("there is no ComponentDefinition %q", typ)
	}
	if TerraformOf(def) != nil {
		return terraformSource, nil
	}
	return source(def.Schematic, def.Extension)
}

func traitSource(defs *v1beta1.Definitions, typ string) (string, error) {
	def := FindTrait(defs, typ)
	if def == nil {
		return "", fmt.Errorf("there is no TraitDefinition %q", typ)
	}
	return source(def.Schematic, def.Extension)
}

func source(schematic *v1beta1.Schematic, extension *runtime.RawExtension) (string, error) {
	if schematic != nil && schematic.CUE != nil && schematic.CUE.Template != "" {
		return schematic.CUE.Template, nil
	}
	var legacy struct {
		Template string `json:"template"`
	}
	if extension != nil && json.Unmarshal(extension.Raw, &legacy) == nil && legacy.Template != "" {
		return legacy.Template, nil
	}
	return "", errors.New("the definition has no CUE template")
}
