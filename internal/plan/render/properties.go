package render

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/cue/schema"
)

// Only templates up to rememberedTemplateBytes are kept parsed, which bounds the cache.
const (
	rememberedTemplates     = 256
	rememberedTemplateBytes = 64 << 10
)

// declarations holds a *schema.Declared for each template. It depends on nothing but the text.
var declarations = lru.New(rememberedTemplates)

// Findings is what is amiss with the properties of a component and its traits.
type Findings struct {
	// Unknown are properties that the template neither declares nor reads. Misspelt are those that come close to one it declares.
	Unknown, Misspelt []*InvalidError
	// Missing are required properties that neither the Application nor the component's inputs supply.
	Missing []*InvalidError
}

// Strictness holds the feature gates that refuse more properties than misspelt ones.
type Strictness struct{ RefuseUnknown, RefuseMissing bool }

// Split divides the findings into those that are refused, and the properties that are only ignored.
func (f Findings) Split(strictness Strictness) (refused, ignored []*InvalidError) {
	refused, ignored = slices.Clone(f.Misspelt), f.Unknown
	if strictness.RefuseUnknown {
		refused, ignored = append(refused, ignored...), nil
	}
	if strictness.RefuseMissing {
		refused = append(refused, f.Missing...)
	}
	return refused, ignored
}

// Properties compares the properties of a component and its traits with what their templates declare.
// It evaluates nothing, and leaves to Component whatever prevents rendering.
func (r *Renderer) Properties(in Input) (found Findings) {
	if source, err := componentSource(in.Definitions, in.Component.Type); err == nil {
		found.add(&in, cueeval.NoTrait, r.check(source, in.Component.Properties))
	}
	for i, trait := range in.Component.Traits {
		if source, err := traitSource(in.Definitions, trait.Type); err == nil {
			found.add(&in, i, r.check(source, trait.Properties))
		}
	}
	return found
}

func (r *Renderer) check(source string, properties *runtime.RawExtension) schema.Findings {
	if limit := r.options.MaxTemplateBytes; limit > 0 && int64(len(source)) > limit {
		return schema.Findings{}
	}
	value, err := decodeProperties(properties)
	fields, isObject := value.(map[string]any)
	if err != nil || value != nil && !isObject {
		return schema.Findings{}
	}
	return declared(source).Check(fields)
}

func declared(source string) *schema.Declared {
	if d, ok := declarations.Get(source); ok {
		return d.(*schema.Declared)
	}
	d := schema.ParseDeclared(source)
	if len(source) <= rememberedTemplateBytes {
		declarations.Add(source, d)
	}
	return d
}

func (f *Findings) add(in *Input, trait int, found schema.Findings) {
	for _, unknown := range found.Unknown {
		err := in.invalid(trait, unknown.Path+": unknown property")
		err.Field = unknown.Path
		if unknown.Suggestion == "" {
			f.Unknown = append(f.Unknown, err)
			continue
		}
		err.Problem += `; did you mean "` + unknown.Suggestion + `"?`
		f.Misspelt = append(f.Misspelt, err)
	}
	for _, path := range found.Missing {
		if !in.suppliedLater(trait, path) {
			err := in.invalid(trait, path+": required")
			err.Field, err.Incomplete = path, true
			f.Missing = append(f.Missing, err)
		}
	}
}

// suppliedLater reports whether an input fills the property, or something above it. An input's key is a
// path in the component, such as traits[0].properties.port, or in its properties.
func (in *Input) suppliedLater(trait int, path string) bool {
	property := append([]string{"properties"}, segments(path)...)
	if trait != cueeval.NoTrait {
		property = append([]string{"traits", strconv.Itoa(trait)}, property...)
	}
	for _, input := range in.Component.Inputs {
		key := segments(input.ParameterKey)
		if len(key) > 0 && (hasPrefix(property, key) || trait == cueeval.NoTrait && hasPrefix(property[1:], key)) {
			return true
		}
	}
	return false
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })
}

func hasPrefix(path, prefix []string) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}
