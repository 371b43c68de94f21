package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// ScopedPolicies returns the policies that rewrite app, with today's definitions and in the order in which they run.
func (c *Catalog) ScopedPolicies(ctx context.Context, app *v1beta1.Application, globals revision.Globals) ([]render.ScopedPolicy, error) {
	s := c.searchFor(ctx, app)
	definitions := map[string]*v1beta1.PolicyDefinition{}
	withGlobals := globals != revision.NoGlobals
	if withGlobals {
		from := s
		if globals == revision.SystemGlobals {
			from.namespaces = []string{c.systemNamespace}
		}
		if err := from.addGlobals(ctx, definitions); err != nil {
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

// ReportedContext returns the context.custom that is in force, from the ConfigMap that reports on an Application's scoped
// policies. It is nil if there is no such report. server must have no cache.
func ReportedContext(ctx context.Context, server client.Reader, app *v1beta1.Application) (map[string]json.RawMessage, error) {
	name, report := app.Status.ApplicationPoliciesConfigMap, &corev1.ConfigMap{}
	if name == "" {
		return nil, nil
	}
	if err := server.Get(ctx, client.ObjectKey{Namespace: app.Namespace, Name: name}, report); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
	}
	var metadata struct{ Context map[string]any }
	decoder := json.NewDecoder(strings.NewReader(report.Data["metadata"]))
	decoder.UseNumber()
	if isReport := report.Labels[oam.LabelAppUID] == string(app.UID) && decoder.Decode(&metadata) == nil; !isReport {
		return nil, nil
	}
	custom := map[string]json.RawMessage{}
	for key, value := range metadata.Context {
		custom[key], _ = json.Marshal(value) // it was decoded from JSON, and is now spelt as a policy's output is
	}
	return custom, nil
}
