package library

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/manifests"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// Definition is one definition of any kind.
type Definition struct {
	Kind              v1beta1.DefinitionType
	Name, Description string
	// Template is empty if the definition has no CUE.
	Template string
	Object   client.Object

	// origin is nil unless the definition came from a file.
	origin origin
}

// Names returns the name of each definition.
func Names(definitions []*Definition) []string {
	names := make([]string, len(definitions))
	for i, definition := range definitions {
		names[i] = definition.Name
	}
	return names
}

func (l *Library) describe(kind v1beta1.DefinitionType, object client.Object) *Definition {
	d := &Definition{Kind: kind, Name: object.GetName(), Description: object.GetAnnotations()[oam.AnnotationDescription], Object: object}
	d.Template, _ = templateOf(object)
	for _, g := range l.given {
		held := g.definition()
		if template, _ := templateOf(held); template == d.Template && held.GetName() == d.Name && kindOf(held) == kindOf(object) {
			d.origin = g.origin
			break
		}
	}
	return d
}

// templateLine is how the evaluator points into a template.
var templateLine = regexp.MustCompile(`at line (\d+) of the definition's CUE`)

// Locate adds the file and line to an error message about the template, if the template came from a file.
func (d *Definition) Locate(problem string) string {
	if d.origin == nil {
		return problem
	}
	if !templateLine.MatchString(problem) {
		at, _ := d.origin(0)
		return problem + " (the template is at " + at.String() + ")"
	}
	return templateLine.ReplaceAllStringFunc(problem, func(phrase string) string {
		line, _ := strconv.Atoi(templateLine.FindStringSubmatch(phrase)[1])
		at, exact := d.origin(line)
		if !exact {
			return strings.Replace(phrase, "the definition's CUE", "the template at "+at.String(), 1)
		}
		return "at " + at.String()
	})
}

// origin returns the position of a line of a template in its file, or for line 0 that of the template itself. If it cannot tell
// the line, it returns the template's position and false.
type origin func(line int) (manifests.Position, bool)

// templateOf returns a definition's CUE, and the path of the field that holds it.
func templateOf(object client.Object) (template, path string) {
	view := catalog.View(object)
	schematic, extension := view.Schematic, view.Extension
	if legacy, ok := object.(*v1beta1.WorkloadDefinition); ok {
		extension = legacy.Spec.Extension
		if legacy.Spec.Schematic != nil {
			schematic = &legacy.Spec.Schematic.Schematic
		}
	}
	if schematic != nil && schematic.CUE != nil && schematic.CUE.Template != "" {
		return schematic.CUE.Template, "spec.schematic.cue.template"
	}
	if template := templateIn(extension); template != "" {
		return template, "spec.extension.template"
	}
	return "", "spec.schematic"
}

func templateIn(extension *runtime.RawExtension) string {
	var legacy struct {
		Template string `json:"template"`
	}
	if extension == nil || json.Unmarshal(extension.Raw, &legacy) != nil {
		return ""
	}
	return legacy.Template
}
