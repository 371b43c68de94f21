package configs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
)

// Where config templates are stored.
const (
	templateNamespace = "vela-system"
	templatePrefix    = "config-template-"
	keySource         = "template"
	keyWriters        = "expanded-writer"
)

// asComponent makes a component's template of a config's, which has everything below the field "template".
// The parameter is tied both ways, so that faults are told as those of properties, and is part of the output
// so that a missing property fails even if nothing uses it.
const asComponent = `
parameter: template.parameter
_properties: parameter
template: parameter: _properties
output: {
	for name, value in template {
		if name == "output" || name == "outputs" || name == "parameter" {(name): value}
		if name == "validation" if value.$returns != _|_ {validation: value.$returns}
	}
}
`

// IsTemplate reports whether a ConfigMap of that name is a config's template.
func IsTemplate(name string) bool { return strings.HasPrefix(name, templatePrefix) }

// CheckWriters fails for a template that sends its configs anywhere but to the cluster.
func CheckWriters(template *corev1.ConfigMap) error {
	var writers struct {
		Nacos *struct{} `json:"nacos"`
	}
	if err := yaml.Unmarshal([]byte(template.Data[keyWriters]), &writers); err != nil {
		return fmt.Errorf("%s: %w", keyWriters, err)
	}
	if writers.Nacos != nil {
		return redact.Safe("the template writes to Nacos, which is not supported")
	}
	return nil
}

func (s store) render(ctx context.Context, c *call.Call, p params) (*draft, error) {
	namespace, name := p.template()
	if err := s.access.Reader(c).Confine(ctx, namespace); err != nil && namespace != templateNamespace {
		return nil, err
	}
	template, err := kube.GetAs[corev1.ConfigMap](ctx, s.access.Reader(c), kube.Ref("v1", "ConfigMap", namespace, templatePrefix+name))
	if err != nil {
		return nil, err
	}
	if err := CheckWriters(template); err != nil {
		return nil, err
	}
	if c.Sensitive || isSensitive(template.ObjectMeta) {
		ctx = steps.WithSensitiveInputs(ctx)
	}
	d, err := evaluate(c.Delivery.ForTemplates(ctx, ""), s.evaluator, template.Data[keySource], p)
	if err != nil {
		return nil, err
	}
	d.sensitive = d.sensitive || isSensitive(template.ObjectMeta)
	d.stamp(name, template.ObjectMeta)
	return d, nil
}

func evaluate(ctx context.Context, evaluator cueeval.Evaluator, source string, p params) (*draft, error) {
	if source == "" {
		return nil, redact.Safe("the template's ConfigMap has no key " + keySource)
	}
	name, _ := json.Marshal(p.Name) // a string always encodes
	namespace, _ := json.Marshal(p.Namespace)
	answer, err := evaluator.Component(ctx, cueeval.ComponentRequest{Component: cueeval.Template{
		Source: source + "\n" + asComponent,
		Data:   cueeval.Data{Parameter: p.Config, Context: map[string]json.RawMessage{"name": name, "namespace": namespace}},
	}})
	if err != nil {
		return nil, err
	}
	if answer.Failure != nil {
		return nil, redact.WithSummary(errors.New(answer.Failure.Message), "the config does not fit its template")
	}
	d := &draft{sensitive: answer.Sensitive}
	if json.Unmarshal(answer.Workload, d) != nil {
		return nil, redact.Safe("the template's output must be a Secret, and its outputs objects")
	}
	const refused = redact.Safe("the config fails its template's validation")
	switch {
	case d.Validation.Message == "":
		return d, nil
	case answer.Sensitive:
		return nil, redact.Withhold(refused)
	default:
		return nil, fmt.Errorf("%w: %s", refused, d.Validation.Message)
	}
}
