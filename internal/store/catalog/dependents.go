package catalog

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1alpha1"
	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// applicationsPerPage bounds the memory that a listing of Applications takes.
const applicationsPerPage = 250

// VisitApplications calls visit for each Application that can use the definitions of a namespace, until it returns false.
// server must have no cache, which could be behind and lacks the Applications of other shards.
func (c *Catalog) VisitApplications(ctx context.Context, server client.Reader, namespace string, visit func(*v1beta1.Application) (bool, error)) error {
	options := &client.ListOptions{Limit: applicationsPerPage}
	if namespace != c.systemNamespace {
		options.Namespace = namespace
	}
	for more := true; more; more = options.Continue != "" {
		var page v1beta1.ApplicationList
		if err := server.List(ctx, &page, options); err != nil {
			return err
		}
		for i := range page.Items {
			if goOn, err := visit(&page.Items[i]); err != nil || !goOn {
				return err
			}
		}
		options.Continue = page.Continue
	}
	return nil
}

// UsesOf lists the types that the next revision of app would need, with those in the Workflow and the Policy objects
// that it names. An object that is missing adds none.
func (c *Catalog) UsesOf(ctx context.Context, app *v1beta1.Application) ([]Use, error) {
	return c.usesOf(ctx, app, true)
}

// WrittenUses is UsesOf without the steps that the controller generates.
func (c *Catalog) WrittenUses(ctx context.Context, app *v1beta1.Application) ([]Use, error) {
	return c.usesOf(ctx, app, false)
}

func (c *Catalog) usesOf(ctx context.Context, app *v1beta1.Application, withGenerated bool) ([]Use, error) {
	s := search{reader: c.reader, namespaces: []string{app.Namespace}}
	var referred *v1alpha1.Workflow
	if name := WorkflowObjectOf(&app.Spec); name != "" {
		referred = &v1alpha1.Workflow{}
		if err := s.get(ctx, "Workflow", name, referred); err != nil && !isMissing(err) {
			return nil, err
		}
	}
	whole := app.Spec
	if withGenerated || referred != nil && len(referred.Steps) > 0 {
		whole = WithRunSteps(&app.Spec, referred)
	}
	for _, name := range PolicyObjectsOf(&whole) {
		var held v1alpha1.Policy
		if err := s.get(ctx, "Policy", name, &held); isMissing(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		whole.Policies = append(slices.Clip(whole.Policies), v1beta1.ApplicationPolicy{Name: name, Type: held.Type, Properties: held.Properties})
	}
	return AllUses(&whole), nil
}

// DependsOn reports whether one of the types of app leads to target, which is a definition or a DefinitionRevision.
// A pin leads both to its revision and to that revision's definition.
func (c *Catalog) DependsOn(ctx context.Context, app *v1beta1.Application, target client.Object) (bool, error) {
	uses, err := c.UsesOf(ctx, app)
	if err != nil {
		return false, err
	}
	s := search{reader: c.reader, namespaces: slices.Compact([]string{app.Namespace, c.systemNamespace}), partial: revision.FollowsDefinitions(app)}
	for _, use := range uses {
		if leads, err := s.leadsTo(ctx, use, target); err != nil || leads {
			return leads, err
		}
	}
	return false, nil
}

func (s search) leadsTo(ctx context.Context, use Use, target client.Object) (bool, error) {
	targetRevision, isRevision := target.(*v1beta1.DefinitionRevision)
	if isRevision && (!use.Pinned() || !IsRevisionOf(targetRevision, use.Kind, use.Name())) {
		return false, nil
	}
	if !isRevision && (View(target).Type != use.Kind || target.GetName() != use.Name()) {
		return false, nil
	}
	// The first namespace that has the type provides it.
	for _, namespace := range s.namespaces {
		isTargets := namespace == target.GetNamespace()
		if use.Pinned() {
			revisions, err := s.revisions(ctx, namespace, use)
			if err != nil {
				return false, err
			}
			if picked := use.Pick(revisions, s.partial); picked != nil {
				return isTargets && (!isRevision || picked.Name == target.GetName()), nil
			}
			continue
		}
		if isTargets {
			return true, nil
		}
		err := s.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: use.Name()}, Blank(use.Kind))
		if !apierrors.IsNotFound(err) {
			return false, err
		}
	}
	return false, nil
}
