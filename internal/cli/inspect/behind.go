package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/catalog"
	"mizzen.dev/mizzen/internal/revision"
)

// Moved is a definition that is no longer as a revision holds it.
type Moved struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Removed is true if there is no such definition any more.
	Removed bool `json:"removed,omitempty"`
}

func (m Moved) String() string { return m.Kind + " " + m.Name }

// Behind compares a revision's definitions with those that its spec would get today.
func (i *Inspector) Behind(ctx context.Context, app *v1beta1.Application, r *revision.Revision) ([]Moved, error) {
	subject := &v1beta1.Application{ObjectMeta: app.ObjectMeta, Spec: r.Snapshot.Application.Spec}
	today, err := catalog.New(i.Definitions, i.SystemNamespace).Resolve(ctx, subject)
	if missing, is := errors.AsType[*catalog.NotFoundError](err); is {
		return []Moved{{Kind: missing.Kind, Name: missing.Type, Removed: true}}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading today's definitions: %w", err)
	}
	return movedBetween(&r.Snapshot.Definitions, &today), nil
}

// movedBetween returns the definitions that both sets have, and that differ.
func movedBetween(old, recent *v1beta1.Definitions) []Moved {
	type set = v1beta1.Definitions
	return slices.Concat(
		movedOfKind("ComponentDefinition", old, recent, func(s *set) *map[string]*v1beta1.ComponentDefinition { return &s.ComponentDefinitions }),
		movedOfKind("WorkloadDefinition", old, recent, func(s *set) *map[string]*v1beta1.WorkloadDefinition { return &s.WorkloadDefinitions }),
		movedOfKind("TraitDefinition", old, recent, func(s *set) *map[string]*v1beta1.TraitDefinition { return &s.TraitDefinitions }),
		movedOfKind("PolicyDefinition", old, recent, func(s *set) *map[string]*v1beta1.PolicyDefinition { return &s.PolicyDefinitions }),
		movedOfKind("WorkflowStepDefinition", old, recent, func(s *set) *map[string]*v1beta1.WorkflowStepDefinition { return &s.WorkflowStepDefinitions }),
	)
}

// movedOfKind compares snapshots of one definition each, so that "differs" means what it does to the controller.
func movedOfKind[D any](kind string, old, recent *v1beta1.Definitions, field func(*v1beta1.Definitions) *map[string]*D) (moved []Moved) {
	alone := func(definition *D) *v1beta1.Snapshot {
		snapshot := &v1beta1.Snapshot{}
		*field(&snapshot.Definitions) = map[string]*D{"": definition}
		return snapshot
	}
	for _, name := range slices.Sorted(maps.Keys(*field(recent))) {
		if held := (*field(old))[name]; held != nil && !revision.SameContent(alone(held), alone((*field(recent))[name])) {
			moved = append(moved, Moved{Kind: kind, Name: name})
		}
	}
	return moved
}
