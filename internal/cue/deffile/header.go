package deffile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"mizzen.dev/mizzen/api/oam"
)

const (
	apiVersion      = "core.oam.dev/v1beta1"
	annotationAlias = "definition.oam.dev/alias"
	// customPrefix goes before each label and annotation that is not in an oam.dev domain.
	customPrefix = "custom.definition.oam.dev/"
)

var kinds = map[string]string{
	"component":     "ComponentDefinition",
	"trait":         "TraitDefinition",
	"policy":        "PolicyDefinition",
	"workflow-step": "WorkflowStepDefinition",
	"workload":      "WorkloadDefinition",
}

type header struct {
	Type        string            `json:"type"`
	Alias       string            `json:"alias"`
	Description string            `json:"description"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Attributes  map[string]any    `json:"attributes"`
	// These stand beside the attributes, and go into the spec like them.
	Extends  string `json:"extends"`
	Abstract bool   `json:"abstract"`
}

// headerSchema has CUE find a value of the wrong type, since its error has a path.
const headerSchema = `type?: string, alias?: string, description?: string, extends?: string, abstract?: bool
labels?: [string]: string, annotations?: [string]: string, attributes?: {...}`

func (f file) readHeader(l layout) (h header, err error) {
	// A status snippet may be written as a struct, which is stored as text.
	for _, name := range []string{"details", "healthPolicy", "customStatus"} {
		for _, snippet := range fieldsAt(l.header, "attributes", "status", name) {
			if _, isStruct := snippet.Value.(*ast.StructLit); !isStruct {
				continue
			}
			text, err := f.standalone(snippet)
			if err != nil {
				return h, err
			}
			snippet.Value = ast.NewString(text)
		}
	}
	// Printing cuts the header loose from the template, which need not compile here.
	text := f.importsOf(slices.Concat(l.helpers, l.header))
	var nodes []ast.Node
	for _, helper := range l.helpers {
		nodes = append(nodes, helper)
	}
	for _, piece := range l.header {
		nodes = append(nodes, piece.Value)
	}
	for _, node := range nodes {
		printed, err := format.Node(node)
		if err != nil {
			return h, err
		}
		text += string(printed) + "\n"
	}
	cue := cuecontext.New()
	data, err := cue.CompileString(text).Unify(cue.CompileString(headerSchema)).MarshalJSON()
	if err != nil {
		return h, err
	}
	return h, utiljson.Unmarshal(data, &h)
}

// fieldsAt returns the fields that are written at a path below any of the given ones.
func fieldsAt(fields []*ast.Field, path ...string) []*ast.Field {
	if len(path) == 0 {
		return fields
	}
	var below []*ast.Field
	for _, field := range fields {
		s, ok := field.Value.(*ast.StructLit)
		if !ok {
			continue
		}
		for _, decl := range s.Elts {
			if f, ok := decl.(*ast.Field); ok && labelOf(f) == path[0] {
				below = append(below, f)
			}
		}
	}
	return fieldsAt(below, path[1:]...)
}

func (h header) object(name, template string) (*unstructured.Unstructured, error) {
	kind, ok := kinds[h.Type]
	if h.Type == "source" {
		return nil, fmt.Errorf("%s: SourceDefinitions are not supported", name)
	}
	if !ok {
		return nil, fmt.Errorf("%s: type is %q; use one of %s", name, h.Type, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	spec := map[string]any{}
	maps.Copy(spec, h.Attributes)
	if h.Extends != "" {
		spec["extends"] = h.Extends
	}
	if h.Abstract {
		spec["abstract"] = true
	}
	obj.Object["spec"] = spec
	if err := unstructured.SetNestedField(obj.Object, template, "spec", "schematic", "cue", "template"); err != nil {
		return nil, fmt.Errorf("%s: attributes: %w", name, err)
	}
	annotations := prefixed(h.Annotations)
	annotations[oam.AnnotationDescription] = h.Description
	if h.Alias != "" {
		annotations[annotationAlias] = h.Alias
	}
	obj.SetName(name)
	obj.SetAnnotations(annotations)
	if len(h.Labels) > 0 {
		obj.SetLabels(prefixed(h.Labels))
	}
	return obj, nil
}

func prefixed(m map[string]string) map[string]string {
	result := make(map[string]string, len(m))
	for key, value := range m {
		// A key with a domain of its own would not be valid with a second one.
		if !strings.Contains(key, "oam.dev") && !strings.Contains(key, "/") {
			key = customPrefix + key
		}
		result[key] = value
	}
	return result
}
