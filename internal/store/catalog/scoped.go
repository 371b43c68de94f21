package catalog

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/render"
)

// ScopedPolicies returns the policies that rewrite app, with today's definitions and in the order in which they run.
func (c *Catalog) ScopedPolicies(ctx context.Context, app *v1beta1.Application, withGlobals bool) ([]render.ScopedPolicy, error) {
	s := c.searchFor(ctx, app)
	definitions := map[string]*v1beta1.PolicyDefinition{}
	if withGlobals {
		if err := s.addGlobals(ctx, definitions); err != nil {
			return nil, err
		}
	}
	for _, policy := range app.Spec.Policies {
		found, err := s.find(ctx, Use{Kind: v1beta1.DefinitionPolicy, Type: policy.Type})
		if err != nil && !isMissing(err) { // taking the snapshot reports that
			return nil, err
		}
		// A namespace's own definition does not switch off the platform's global one of that name.
		if err == nil && definitions[policy.Type] == nil {
			definitions[policy.Type] = found.(*v1beta1.PolicyDefinition)
		}
	}
	policies, err := render.ScopedPolicies(definitions, &app.Spec, withGlobals)
	for i := 0; i < len(policies) && err == nil; i++ {
		policies[i].Version, err = s.versionOf(ctx, policies[i])
	}
	return policies, err
}

// addGlobals takes the one in the Application's namespace, of two that have the same name.
func (s search) addGlobals(ctx context.Context, into map[string]*v1beta1.PolicyDefinition) error {
	for _, namespace := range slices.Backward(s.namespaces) {
		var list v1beta1.PolicyDefinitionList
		if err := s.reader.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("listing PolicyDefinitions: %w", err)
		}
		for i := range list.Items {
			if definition := &list.Items[i]; definition.Spec.Global && definition.Spec.Scope == render.ScopeApplication {
				if err := s.permit(namespace, "PolicyDefinition", definition.Name); err != nil {
					return err
				}
				into[definition.Name] = View(definition).Frozen().(*v1beta1.PolicyDefinition)
			}
		}
	}
	return nil
}

// versionOf finds the DefinitionRevision that holds a policy's definition. A new definition has none yet.
func (s search) versionOf(ctx context.Context, policy render.ScopedPolicy) (v1beta1.PolicyVersion, error) {
	use := Use{Kind: v1beta1.DefinitionPolicy, Type: policy.Type}
	revisions, err := s.revisions(ctx, policy.Definition.Namespace, use)
	if use.Pinned() {
		revisions = []*v1beta1.DefinitionRevision{use.Pick(revisions, s.partial)}
	}
	for _, held := range slices.Backward(revisions) {
		if held != nil && View(policy.Definition).Matches(held) {
			return v1beta1.PolicyVersion{DefinitionRevisionName: held.Name, Revision: held.Spec.Revision, RevisionHash: held.Spec.RevisionHash}, nil
		}
	}
	return v1beta1.PolicyVersion{}, err
}
