// Package health checks a component's live objects with the status snippets of its definitions, and by the status of its workloads.
//
// It is pure and does not render. It sees only the objects that it is given, so the caller must report any that are missing.
package health

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

// Checker checks the health of components. It is safe for concurrent use.
type Checker struct {
	evaluator  cueeval.Evaluator
	inspector  *cueeval.Inspector
	conditions conditionReader
}

// New returns a Checker that runs snippets on e.
func New(e cueeval.Evaluator) *Checker {
	return &Checker{evaluator: e, inspector: cueeval.NewInspector(), conditions: newConditionReader()}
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
	// Sensitive says that it may hold a value from a Secret. A Secret counts as sensitive even if this is false.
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
		answer, err := c.trait(ctx, &in, i)
		if err != nil {
			return status, fmt.Errorf("checking component %q, trait %q: %w", in.Component.Name, trait.Type, err)
		}
		status.Traits = append(status.Traits, v1beta1.TraitStatus{
			Type: render.ExposedType(trait.Type), Healthy: answer.Healthy, Message: answer.Message, Details: answer.Details,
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
	objects := in.objectsWhere(func(o Object) bool { return o.Trait == "" || o.Trait == oam.AuxiliaryWorkload })
	return c.check(ctx, subject{in: in, properties: in.Component.Properties, objects: objects}, def.Status)
}

func (c *Checker) trait(ctx context.Context, in *Input, index int) (cueeval.StatusAnswer, error) {
	trait := in.Component.Traits[index]
	def := render.FindTrait(in.Definitions, trait.Type)
	if def == nil {
		return cueeval.StatusAnswer{Message: fmt.Sprintf("there is no TraitDefinition %q", trait.Type)}, nil
	}
	objects := in.objectsWhere(func(o Object) bool {
		return o.Trait == render.ExposedType(trait.Type) && (o.TraitIndex == "" || o.TraitIndex == strconv.Itoa(index))
	})
	return c.check(ctx, subject{in: in, properties: trait.Properties, objects: objects}, def.Status)
}

func (in *Input) objectsWhere(matches func(Object) bool) []Object {
	return slices.DeleteFunc(slices.Clone(in.Objects), func(o Object) bool { return len(o.JSON) == 0 || !matches(o) })
}
