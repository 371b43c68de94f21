package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// request gives each template its properties, and as much of the context as it can read.
func (r *Renderer) request(in *Input) (req cueeval.ComponentRequest, err error) {
	source, err := componentSource(in.Definitions, in.Component.Type)
	if err == nil {
		req.Component, err = r.template(source, in.Component.Properties)
	}
	if err != nil {
		return req, in.invalid(cueeval.NoTrait, err.Error())
	}
	context := templateContext{in: in, properties: req.Component.Parameter}
	if module := TerraformOf(FindComponent(in.Definitions, in.Component.Type)); module != nil {
		req.Component.Parameter, err = r.terraform(in, module, context.properties)
		if err != nil {
			return req, in.invalid(cueeval.NoTrait, err.Error())
		}
	}
	req.Component.Context, err = context.forComponent(r.inspector.Usage(source).Context)
	if err != nil {
		return req, err
	}
	req.Traits = make([]cueeval.Template, len(in.Component.Traits))
	for i, trait := range in.Component.Traits {
		source, err = traitSource(in.Definitions, trait.Type)
		if err == nil {
			req.Traits[i], err = r.template(source, trait.Properties)
		}
		if err != nil {
			return req, in.invalid(i, err.Error())
		}
		req.Traits[i].Context, err = context.forTrait(r.inspector.Usage(source).Context)
		if err != nil {
			return req, err
		}
	}
	return req, nil
}

func (r *Renderer) template(source string, properties *runtime.RawExtension) (t cueeval.Template, err error) {
	if err := r.checkSize(source); err != nil {
		return t, err
	}
	t.Source = source
	t.Parameter, err = r.parameter(properties)
	return t, err
}

func (r *Renderer) terraform(in *Input, module *v1beta1.TerraformSchematic, properties json.RawMessage) (json.RawMessage, error) {
	if err := r.checkSize(module.Configuration); err != nil {
		return nil, err
	}
	return configuration(module, properties, cmp.Or(in.Placement.Namespace, in.Application.Namespace))
}

func (r *Renderer) checkSize(source string) error {
	if limit := r.options.MaxTemplateBytes; limit > 0 && int64(len(source)) > limit {
		return fmt.Errorf("the definition's template has %d bytes, over the limit of %d (--max-template-bytes)", len(source), limit)
	}
	return nil
}

// parameter checks the properties. It returns nil if there are none.
func (r *Renderer) parameter(properties *runtime.RawExtension) (json.RawMessage, error) {
	value, err := decodeProperties(properties)
	if value == nil || err != nil {
		return nil, err
	}
	if _, ok := value.(map[string]any); !ok {
		return nil, errors.New("properties: expected an object")
	}
	if depth, limit := depthOf(value), r.options.MaxPropertyDepth; limit > 0 && depth > limit {
		return nil, fmt.Errorf("properties are nested %d deep, over the limit of %d (--max-property-depth)", depth, limit)
	}
	return properties.Raw, nil
}

func decodeProperties(properties *runtime.RawExtension) (value any, err error) {
	if properties == nil || len(properties.Raw) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(properties.Raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("properties: %w", err)
	}
	return value, nil
}

// depthOf counts levels of objects and lists: {"a": 1} has one.
func depthOf(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			deepest = max(deepest, depthOf(child))
		}
	case []any:
		for _, child := range value {
			deepest = max(deepest, depthOf(child))
		}
	default:
		return 0
	}
	return deepest + 1
}
