// Package health judges a component's live objects by the status snippets of its definitions.
//
// It is pure and does not render. Whether every object exists is for the caller to know: a
// definition without a health policy is healthy.
package health

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Checker judges components. It is safe for concurrent use.
type Checker struct {
	evaluator cueeval.Evaluator
	inspector *cueeval.Inspector
}

// New returns a Checker that runs snippets on e.
func New(e cueeval.Evaluator) *Checker {
	return &Checker{evaluator: e, inspector: cueeval.NewInspector()}
}

// Object is a live object of a component.
type Object struct {
	// Trait is the label trait.oam.dev/type: empty for the workload, and oam.AuxiliaryWorkload for the
	// component's own outputs.
	Trait string
	// Key is the label trait.oam.dev/resource.
	Key string
	// TraitIndex is the annotation oam.AnnotationTraitIndex, if the object has it.
	TraitIndex string
	JSON       json.RawMessage
	// Sensitive says that it may hold a value from a Secret. A Secret is taken to, whatever this says.
	Sensitive bool
}

// Input is one component in one place, with its live objects.
type Input struct {
	AppName     string
	AppRevision string
	Namespace   string
	Cluster     string
	Component   v1beta1.Component
	Definitions *v1beta1.Definitions
	Objects     []Object
	// SingleStage says that the objects were applied together, whatever their traits' stages.
	SingleStage bool
}

// Component returns the status of a component and its traits. A health policy that cannot be
// evaluated makes it unhealthy; an error means that the evaluator itself failed.
func (c *Checker) Component(ctx context.Context, in Input) (v1beta1.ComponentStatus, error) {
	status := v1beta1.ComponentStatus{Name: in.Component.Name, Namespace: in.Namespace, Cluster: in.Cluster}
	if def := render.FindComponent(in.Definitions, in.Component.Type); def != nil {
		status.WorkloadDefinition = def.Workload.Definition
	}
	workload, err := c.workload(ctx, &in)
	if err != nil {
		return status, fmt.Errorf("checking component %q: %w", in.Component.Name, err)
	}
	status.WorkloadHealthy, status.Message, status.Details = workload.Healthy, workload.Message, workload.Details
	for i, trait := range in.Component.Traits {
		verdict, err := c.trait(ctx, &in, i)
		if err != nil {
			return status, fmt.Errorf("checking component %q, trait %q: %w", in.Component.Name, trait.Type, err)
		}
		status.Traits = append(status.Traits, v1beta1.TraitStatus{
			Type: render.ExposedType(trait.Type), Healthy: verdict.Healthy, Message: verdict.Message, Details: verdict.Details,
		})
	}
	if !in.SingleStage {
		markPending(&in, &status)
	}
	status.Healthy = status.WorkloadHealthy && !slices.ContainsFunc(status.Traits, func(trait v1beta1.TraitStatus) bool { return !trait.Healthy })
	status.Message = cmp.Or(status.Message, firstTraitMessage(status.Traits))
	return status, nil
}

func (c *Checker) workload(ctx context.Context, in *Input) (cueeval.StatusAnswer, error) {
	def := render.FindComponent(in.Definitions, in.Component.Type)
	if def == nil {
		return cueeval.StatusAnswer{Message: fmt.Sprintf("there is no ComponentDefinition %q", in.Component.Type)}, nil
	}
	if render.WorkloadIsManaged(in.Definitions, in.Component) {
		return cueeval.StatusAnswer{Healthy: true}, nil
	}
	if render.TerraformOf(def) != nil {
		return terraformHealth(in), nil
	}
	return c.judge(ctx, in, def.Status, in.Component.Properties, func(o Object) bool {
		return o.Trait == "" || o.Trait == oam.AuxiliaryWorkload
	})
}

func (c *Checker) trait(ctx context.Context, in *Input, index int) (cueeval.StatusAnswer, error) {
	trait := in.Component.Traits[index]
	def := render.FindTrait(in.Definitions, trait.Type)
	if def == nil {
		return cueeval.StatusAnswer{Message: fmt.Sprintf("there is no TraitDefinition %q", trait.Type)}, nil
	}
	return c.judge(ctx, in, def.Status, trait.Properties, func(o Object) bool {
		return o.Trait == render.ExposedType(trait.Type) && (o.TraitIndex == "" || o.TraitIndex == strconv.Itoa(index))
	})
}

// judge runs one definition's snippets on the objects that it may see. Health is judged by the objects as they are. Messages
// and details go into status, so they are made from copies without what may come from a Secret.
func (c *Checker) judge(
	ctx context.Context, in *Input, snippets *v1beta1.StatusSnippets, properties *runtime.RawExtension, sees func(Object) bool,
) (cueeval.StatusAnswer, error) {
	if snippets == nil || *snippets == (v1beta1.StatusSnippets{}) {
		return cueeval.StatusAnswer{Healthy: true}, nil
	}
	prints := snippets.CustomStatus != "" || snippets.Details != ""
	if !prints || !slices.ContainsFunc(in.Objects, func(o Object) bool { return sees(o) && o.hasSecrets() }) {
		return c.run(ctx, in, *snippets, properties, sees)
	}
	judging, printing, verdict := *snippets, *snippets, cueeval.StatusAnswer{Healthy: true}
	judging.CustomStatus = ""
	shown, err := in.redacted(sees)
	if err == nil && judging.HealthPolicy != "" {
		verdict, err = c.run(ctx, in, judging, properties, sees)
	}
	if err != nil {
		return cueeval.StatusAnswer{}, err
	}
	printing.HealthPolicy = "isHealth: " + strconv.FormatBool(verdict.Healthy)
	answer, err := c.run(ctx, shown, printing, properties, sees)
	answer.Healthy, answer.Message = verdict.Healthy, cmp.Or(answer.Message, verdict.Message)
	return withPlainMasks(answer), err
}

func (c *Checker) run(
	ctx context.Context, in *Input, snippets v1beta1.StatusSnippets, properties *runtime.RawExtension, sees func(Object) bool,
) (cueeval.StatusAnswer, error) {
	parameter := json.RawMessage("{}")
	if properties != nil && len(properties.Raw) > 0 && string(properties.Raw) != "null" {
		parameter = properties.Raw
	}
	// With only what the snippets read, workloads in the same state make the same request, whose answer is remembered.
	usage := c.inspector.Usage(snippets.Details, snippets.HealthPolicy, snippets.CustomStatus)
	answer, err := c.evaluator.Status(ctx, cueeval.StatusRequest{
		Details:      snippets.Details,
		HealthPolicy: snippets.HealthPolicy,
		CustomStatus: snippets.CustomStatus,
		Data: cueeval.Data{
			Parameter: usage.Parameter.Select(parameter),
			Context:   usage.Context.SelectFields(in.context(parameter, sees)),
		},
	})
	if answer.Message == "" && answer.Problem != "" {
		answer.Message = "healthPolicy cannot be evaluated: " + answer.Problem
	}
	answer.Details = maps.Clone(answer.Details)
	return answer, err
}

func (in *Input) context(parameter json.RawMessage, sees func(Object) bool) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{
		"name":        quote(in.Component.Name),
		"appName":     quote(in.AppName),
		"appRevision": quote(in.AppRevision),
		"parameter":   parameter,
	}
	outputs := map[string]json.RawMessage{}
	for _, o := range in.Objects {
		switch {
		case !sees(o) || len(o.JSON) == 0:
		case o.Trait == "":
			fields["output"] = o.JSON
		default:
			outputs[o.Key] = o.JSON
		}
	}
	if len(outputs) > 0 {
		fields["outputs"] = cueeval.Object(outputs)
	}
	return fields
}

func quote(s string) json.RawMessage {
	quoted, _ := json.Marshal(s) // a string always encodes
	return quoted
}
