package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// terraformSource passes a ready-made object through CUE, so that traits can patch it like any other.
const terraformSource = "output: parameter"

// configurationFields are the properties that configure the Configuration itself, and so are no variables.
var configurationFields = []string{
	"writeConnectionSecretToRef", "providerRef", "customRegion", "forceDelete", "gitCredentialsSecretReference",
}

// TerraformOf returns a component definition's Terraform schematic, or nil if it renders with CUE.
func TerraformOf(def *v1beta1.ComponentDefinitionSpec) *v1beta1.TerraformSchematic {
	if def == nil || def.Schematic == nil || def.Schematic.CUE != nil && def.Schematic.CUE.Template != "" {
		return nil
	}
	return def.Schematic.Terraform
}

// configuration returns the object that asks the Terraform controller to run a module.
func configuration(module *v1beta1.TerraformSchematic, properties json.RawMessage, namespace string) (json.RawMessage, error) {
	if module.Configuration == "" {
		return nil, errors.New("the definition's Terraform schematic has no configuration")
	}
	variables := map[string]json.RawMessage{}
	if properties != nil {
		if err := json.Unmarshal(properties, &variables); err != nil {
			return nil, fmt.Errorf("properties: %w", err)
		}
	}
	spec, err := moduleFields(module)
	if err != nil {
		return nil, err
	}
	for _, name := range configurationFields {
		if value, set := variables[name]; set {
			spec[name] = value
		}
		delete(variables, name)
	}
	if value, set := variables["deleteResource"]; set {
		spec["deleteResource"] = value // vela-core passes this one on as a variable too
	}
	spec["writeConnectionSecretToRef"], err = withNamespace(spec["writeConnectionSecretToRef"], namespace)
	if err != nil {
		return nil, fmt.Errorf("writeConnectionSecretToRef: %w", err)
	}
	spec["variable"] = cueeval.Object(variables)
	maps.DeleteFunc(spec, func(_ string, value json.RawMessage) bool { return value == nil })
	return cueeval.Object(map[string]json.RawMessage{
		"apiVersion": json.RawMessage(`"terraform.core.oam.dev/v1beta2"`),
		"kind":       json.RawMessage(`"Configuration"`),
		"spec":       cueeval.Object(spec),
	}), nil
}

// moduleFields returns the part of a Configuration's spec that the definition gives.
func moduleFields(module *v1beta1.TerraformSchematic) (map[string]json.RawMessage, error) {
	spec := struct {
		v1beta1.TerraformSchematic
		// These two hide the schematic's fields of the same names.
		Configuration string `json:"configuration,omitempty"`
		Type          string `json:"type,omitempty"`

		HCL    string `json:"hcl,omitempty"`
		Remote string `json:"remote,omitempty"`
	}{TerraformSchematic: *module}
	switch module.Type {
	case "remote":
		spec.Remote = module.Configuration
	case "hcl", "":
		spec.HCL, spec.Path = module.Configuration, ""
	default:
		return nil, fmt.Errorf("the Terraform controller runs hcl and remote modules, not %s", module.Type)
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	return fields, json.Unmarshal(encoded, &fields)
}

func withNamespace(reference json.RawMessage, namespace string) (json.RawMessage, error) {
	if reference == nil {
		return nil, nil
	}
	var secret v1beta1.ConnectionSecretReference
	if err := json.Unmarshal(reference, &secret); err != nil || secret.Name == "" {
		return nil, errors.New("expected an object with a name")
	}
	secret.Namespace = cmp.Or(secret.Namespace, namespace)
	return json.Marshal(secret)
}
