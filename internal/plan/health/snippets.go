package health

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// These fields of a snippet's context come from live objects.
const (
	fieldOutput     = "output"
	fieldOutputs    = "outputs"
	fieldWorkloads  = "workloads"
	fieldConditions = "conditions"
)

// subject is a component without its traits, or one trait, with the objects that its definition rendered.
type subject struct {
	in         *Input
	properties *runtime.RawExtension
	objects    []Object
}

// check returns a subject's health. If its definition has no health policy, it is healthy unless one of its workloads is failing.
func (c *Checker) check(ctx context.Context, s subject, defined *v1beta1.StatusSnippets) (cueeval.StatusAnswer, error) {
	var snippets v1beta1.StatusSnippets
	if defined != nil {
		snippets = *defined
	}
	if snippets.HealthPolicy != "" {
		return c.evaluate(ctx, s, snippets)
	}
	workloads := readinessOf(s.objects)
	answer := cueeval.StatusAnswer{Healthy: !workloads.Failing}
	if prints(snippets) {
		var err error
		answer, err = c.evaluate(ctx, s, withHealth(snippets, answer.Healthy))
		if err != nil {
			return answer, err
		}
	}
	if workloads.Failing {
		answer.Message = strings.TrimPrefix(answer.Message+"; "+workloads.Message, "; ")
	}
	return answer, nil
}

// evaluate runs a definition's snippets. The health policy sees the objects as they are. The message and the details go into
// the Application's status, so they are made from redacted copies of any objects that may hold secrets.
func (c *Checker) evaluate(ctx context.Context, s subject, snippets v1beta1.StatusSnippets) (cueeval.StatusAnswer, error) {
	reads := c.usage(snippets).Context
	readsSecrets := slices.ContainsFunc(s.objects, func(o Object) bool { return readsOf(reads, o) != nil && o.hasSecrets() })
	if !prints(snippets) || !readsSecrets {
		return c.run(ctx, s, snippets, false)
	}
	policyOnly := snippets
	policyOnly.CustomStatus = ""
	health, err := c.run(ctx, s, policyOnly, false)
	if err != nil {
		return health, err
	}
	answer, err := c.run(ctx, s, withHealth(snippets, health.Healthy), true)
	answer.Healthy, answer.Message = health.Healthy, cmp.Or(answer.Message, health.Message)
	return withPlainMasks(answer), err
}

// prints reports whether the snippets give a message or details.
func prints(snippets v1beta1.StatusSnippets) bool {
	return snippets.CustomStatus != "" || snippets.Details != ""
}

// withHealth replaces the health policy with a known result, which customStatus then sees as context.status.healthy.
func withHealth(snippets v1beta1.StatusSnippets, healthy bool) v1beta1.StatusSnippets {
	snippets.HealthPolicy = "isHealth: " + strconv.FormatBool(healthy)
	return snippets
}

func (c *Checker) usage(snippets v1beta1.StatusSnippets) cueeval.Usage {
	return c.inspector.Usage(snippets.Details, snippets.HealthPolicy, snippets.CustomStatus)
}

// run sends the evaluator only what the snippets read. So large objects cost nothing unless they are read, and workloads in
// the same state make the same request, whose answer is cached.
func (c *Checker) run(ctx context.Context, s subject, snippets v1beta1.StatusSnippets, redacted bool) (cueeval.StatusAnswer, error) {
	parameter := json.RawMessage("{}")
	if s.properties != nil && len(s.properties.Raw) > 0 && string(s.properties.Raw) != "null" {
		parameter = s.properties.Raw
	}
	usage := c.usage(snippets)
	fields, err := selectObjects(usage.Context, s.objects, redacted)
	if err != nil {
		return cueeval.StatusAnswer{}, err
	}
	maps.Copy(fields, usage.Context.SelectFields(c.computedFields(usage.Context, s, parameter)))
	answer, err := c.evaluator.Status(ctx, cueeval.StatusRequest{
		Details:      snippets.Details,
		HealthPolicy: snippets.HealthPolicy,
		CustomStatus: snippets.CustomStatus,
		Data:         cueeval.Data{Parameter: usage.Parameter.Select(parameter), Context: fields},
	})
	if answer.Message == "" && answer.Problem != "" {
		answer.Message = "healthPolicy cannot be evaluated: " + answer.Problem
	}
	answer.Details = maps.Clone(answer.Details)
	return answer, err
}

// computedFields returns the fields of the context other than output and outputs.
func (c *Checker) computedFields(reads *cueeval.Reads, s subject, parameter json.RawMessage) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{
		"name":        encode(s.in.Component.Name),
		"appName":     encode(s.in.AppName),
		"appRevision": encode(s.in.AppRevision),
		"parameter":   parameter,
	}
	if reads.Field(fieldWorkloads) != nil {
		fields[fieldWorkloads] = encode(readinessOf(s.objects))
	}
	if reads.Field(fieldConditions) != nil {
		fields[fieldConditions] = encode(c.conditions.list(s.objects))
	}
	return fields
}

// selectObjects returns the fields output and outputs of the context, cut down to what is read.
func selectObjects(reads *cueeval.Reads, objects []Object, redacted bool) (map[string]json.RawMessage, error) {
	fields, outputs := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	hasOutputs := false
	for _, o := range objects {
		hasOutputs = hasOutputs || o.Trait != ""
		read := readsOf(reads, o)
		if read == nil {
			continue
		}
		content := o.JSON
		if redacted && o.hasSecrets() {
			var err error
			content, err = redact(content)
			if err != nil {
				return nil, fmt.Errorf("redacting an object: %w", err)
			}
		}
		if o.Trait == "" {
			fields[fieldOutput] = read.Select(content)
		} else {
			outputs[o.Key] = read.Select(content)
		}
	}
	if hasOutputs && readsOfOutputs(reads) != nil {
		fields[fieldOutputs] = cueeval.Object(outputs)
	}
	return fields, nil
}

// readsOf returns what is read of an object, given what is read of the context. It returns nil if nothing is.
func readsOf(reads *cueeval.Reads, o Object) *cueeval.Reads {
	if o.Trait == "" {
		return reads.Field(fieldOutput)
	}
	return readsOfOutputs(reads).Field(o.Key)
}

// readsOfOutputs takes snippets that name context.conditions to read nothing of context.outputs. They mention outputs as a
// fallback for vela-core, which has no context.conditions, and that must not cost a copy of every object here.
func readsOfOutputs(reads *cueeval.Reads) *cueeval.Reads {
	if reads.Names(fieldConditions) {
		return nil
	}
	return reads.Field(fieldOutputs)
}

func encode[T string | readiness | []objectCondition](value T) json.RawMessage {
	data, _ := json.Marshal(value) // these types always encode
	return data
}
