package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/deliver/helm"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/internal/store/catalog"
)

const kindWorkflow, kindPolicy = "Workflow", "Policy"

// Moved is a definition, or a Workflow or Policy object, that is no longer as a revision holds it.
type Moved struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Removed is true if there is no such definition any more.
	Removed bool `json:"removed,omitempty"`
}

func (m Moved) String() string { return m.Kind + " " + m.Name }

// Followed returns the first of the changes for which the controller makes a new revision of an Application.
func Followed(moved []Moved, app *v1beta1.Application) (first Moved, found bool) {
	for _, m := range moved {
		if revision.FollowsReferences(app) && (revision.FollowsDefinitions(app) || m.Kind == kindWorkflow || m.Kind == kindPolicy) {
			return m, true
		}
	}
	return first, false
}

// wayToTodaysDefinitions is for whoever has fixed a definition, and expects a failed run to pick that up.
func wayToTodaysDefinitions(app *v1beta1.Application) string {
	way := fmt.Sprintf("edit the spec, or set the annotation %s=true", oam.AnnotationAutoUpdate)
	if app.Annotations[oam.AnnotationPublishVersion] != "" {
		way = "change the annotation " + oam.AnnotationPublishVersion
	}
	return "a restart would run the revision's old definitions again; for today's, " + way
}

// Behind compares a revision's definitions with those that its spec would get today.
func (i *Inspector) Behind(ctx context.Context, app *v1beta1.Application, r *revision.Revision) ([]Moved, error) {
	subject := &v1beta1.Application{ObjectMeta: app.ObjectMeta, Spec: r.Snapshot.Application.Spec}
	today, err := catalog.New(i.Definitions, i.SystemNamespace).Snapshot(ctx, subject)
	if missing, is := errors.AsType[*catalog.NotFoundError](err); is {
		return []Moved{{Kind: missing.Kind, Name: missing.Type, Removed: true}}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading today's definitions: %w", err)
	}
	return movedBetween(r.Snapshot, today), nil
}

// WhyNewRun says why the controller would start a run, were it to choose that revision. It fails only if the answer takes
// a key that this user cannot read.
func (i *Inspector) WhyNewRun(ctx context.Context, app *v1beta1.Application, chosen *revision.Revision, restartDue bool) (revision.StartReason, error) {
	var unknown error
	stored := ""
	if run := app.Status.Workflow; run != nil {
		stored = strings.TrimPrefix(run.AppRevision, chosen.Ref.Name)
	}
	wanted, err := revision.WantedRun(app, chosen.Ref.Name, revision.ChartValues{
		Suffix: func() (string, error) {
			return helm.KeySuffix(ctx, i.Cluster.Fetch, app.Namespace, chosen.Snapshot.Application.Spec.Components)
		},
		Keyed: func(suffix string) (string, error) {
			keyID := helm.SuffixKeyID(stored)
			if keyID == "" {
				return suffix, nil // it differs from what is stored either way
			}
			key, err := i.Key(ctx, keyID)
			if err != nil {
				unknown = fmt.Errorf("it is unknown whether the data behind valuesFrom has changed, since %w", err)
				return stored, nil
			}
			return helm.KeyedSuffix(ctx, key, &chosen.Snapshot.Application, suffix)
		},
	})
	if err != nil {
		return "", err
	}
	return revision.WhyNewRun(&app.Status, chosen.Ref, wanted, restartDue), unknown
}

// movedBetween returns what both snapshots hold, and differs.
func movedBetween(before, after *v1beta1.Snapshot) []Moved {
	type set = v1beta1.Definitions
	old, recent := &before.Definitions, &after.Definitions
	return slices.Concat(
		movedReferences(before, after),
		movedOfKind("ComponentDefinition", old, recent, func(s *set) *map[string]*v1beta1.ComponentDefinition { return &s.ComponentDefinitions }),
		movedOfKind("WorkloadDefinition", old, recent, func(s *set) *map[string]*v1beta1.WorkloadDefinition { return &s.WorkloadDefinitions }),
		movedOfKind("TraitDefinition", old, recent, func(s *set) *map[string]*v1beta1.TraitDefinition { return &s.TraitDefinitions }),
		movedOfKind("PolicyDefinition", old, recent, func(s *set) *map[string]*v1beta1.PolicyDefinition { return &s.PolicyDefinitions }),
		movedOfKind("WorkflowStepDefinition", old, recent, func(s *set) *map[string]*v1beta1.WorkflowStepDefinition { return &s.WorkflowStepDefinitions }),
	)
}

func movedReferences(old, recent *v1beta1.Snapshot) (moved []Moved) {
	if old.Workflow != nil && recent.Workflow != nil &&
		!revision.SameReferences(&v1beta1.Snapshot{Workflow: old.Workflow}, &v1beta1.Snapshot{Workflow: recent.Workflow}) {
		moved = append(moved, Moved{Kind: kindWorkflow, Name: recent.Workflow.Name})
	}
	alone := func(policy v1alpha1.Policy) *v1beta1.Snapshot {
		return &v1beta1.Snapshot{Policies: map[string]v1alpha1.Policy{"": policy}}
	}
	for _, key := range slices.Sorted(maps.Keys(recent.Policies)) {
		if held, found := old.Policies[key]; found && !revision.SameReferences(alone(held), alone(recent.Policies[key])) {
			moved = append(moved, Moved{Kind: kindPolicy, Name: recent.Policies[key].Name})
		}
	}
	return moved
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
