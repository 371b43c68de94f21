// Package reference describes a definition's parameters, for a terminal and for the documentation.
package reference

import (
	"context"
	"fmt"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/schema"
)

const labelDeprecated = "custom.definition.oam.dev/deprecated"

// Page describes one definition.
type Page struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	// Deprecated is true for a definition with KubeVela's label of that name.
	Deprecated bool `json:"deprecated,omitempty"`
	// AppliesTo lists the workloads that a trait is meant for.
	AppliesTo []string `json:"appliesTo,omitempty"`
	// Accepts is the type of the properties as a whole where they have no fixed names, as in map[string]string.
	Accepts    string             `json:"accepts,omitempty"`
	Parameters []schema.Parameter `json:"parameters,omitempty"`
}

// KindName spells a kind as the header of a .cue file does.
func KindName(kind v1beta1.DefinitionType) string {
	if kind == v1beta1.DefinitionWorkflowStep {
		return "workflow-step"
	}
	return strings.ToLower(string(kind))
}

// Summarize returns a page without its parameters.
func Summarize(definition *library.Definition) Page {
	page := Page{Name: definition.Name, Kind: KindName(definition.Kind), Description: oneLine(definition.Description)}
	_, page.Deprecated = definition.Object.GetLabels()[labelDeprecated]
	if trait, ok := definition.Object.(*v1beta1.TraitDefinition); ok {
		page.AppliesTo = trait.Spec.AppliesToWorkloads
	}
	return page
}

// Describe returns a definition's page.
func Describe(ctx context.Context, evaluator cueeval.Evaluator, definition *library.Definition) (Page, error) {
	page := Summarize(definition)
	if definition.Template == "" {
		return page, fmt.Errorf("%s %q has no CUE template to read parameters from", page.Kind, page.Name)
	}
	answer, err := evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: definition.Template}})
	if err != nil {
		return page, fmt.Errorf("%s %q: %w", page.Kind, page.Name, err)
	}
	if answer.Problem != "" {
		return page, fmt.Errorf("%s %q: %s", page.Kind, page.Name, definition.Locate(answer.Problem))
	}
	parsed, err := schema.Parse(answer.OpenAPI)
	if err != nil {
		return page, err
	}
	page.Parameters = parsed.Parameters()
	if parsed.AdditionalProperties != nil && len(parsed.Properties) == 0 {
		page.Accepts = "map[string]" + parsed.AdditionalProperties.TypeName()
	}
	return page, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
