package preflight

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/store/catalog"
)

var (
	configKinds       = schema.GroupVersion{Group: "config.oam.dev", Version: "v1alpha1"}
	sourceDefinitions = v1beta1.GroupVersion.WithKind("SourceDefinitionList")
)

func isUnsupported(err error) bool {
	_, is := errors.AsType[*support.Error](err)
	return is
}

// checkDefinitionRules reports whether the definition is supported. KubeVela's chart ships some that are not, which are only noted.
func checkDefinitionRules(definition catalog.Definition, subject *Subject) bool {
	name := fmt.Sprintf("%s %s", catalog.KindOf(definition.Type), client.ObjectKeyFromObject(definition.Object))
	for _, fault := range restrict.Check(definition.Type, definition.Common.Restrictions, definition.Object.GetAnnotations()) {
		subject.addf(Warning, "%s: %v", name, fault)
	}
	findings := support.InDefinition(definition.Object)
	for _, finding := range findings {
		level := Warning
		if finding.Tolerated {
			level = Note
		}
		subject.addf(level, "%s cannot be used: %s", name, finding)
	}
	return len(findings) == 0
}

// listIfServed returns no objects for a kind that the cluster lacks.
func (c *Checker) listIfServed(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	if err := c.Client.List(ctx, list); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading a %s: %w", kind.Kind, err)
	}
	return list.Items, nil
}

func (c *Checker) checkTemplateKinds(ctx context.Context, subject *Subject) error {
	sources, err := c.listIfServed(ctx, sourceDefinitions)
	if err != nil {
		return err
	}
	generated := sets.New[string]() // vela-core makes a ConfigTemplate for each SourceDefinition
	for _, source := range sources {
		name, _, _ := unstructured.NestedString(source.Object, "status", "configTemplateRef", "name")
		generated.Insert(name)
		c.reportKind("SourceDefinition", &source, subject)
	}
	templates, err := c.listIfServed(ctx, configKinds.WithKind("ConfigTemplateList"))
	for _, template := range templates {
		if !generated.Has(template.GetName()) {
			c.reportKind("ConfigTemplate", &template, subject)
		}
	}
	return err
}

func (c *Checker) reportKind(kind string, object client.Object, subject *Subject) {
	level := Blocker
	if c.Rules.Installation.Ships(kind, object) {
		level = Note
	}
	subject.addf(level, "%s %s could not be used, since that kind is not supported", kind, client.ObjectKeyFromObject(object))
}

// checkConfigs reads only names, since a Config has its properties in plain.
func (c *Checker) checkConfigs(ctx context.Context, subject *Subject) error {
	configs, err := c.listNames(ctx, configKinds.WithKind("ConfigList"), "")
	for _, key := range configs {
		subject.addf(Blocker, "Config %s could no longer be changed, since that kind is not supported; its Secret stays as it is", key)
	}
	return err
}

// checkEdits names what keeps running, and would be refused as soon as someone edits the spec.
func (c *Checker) checkEdits(ctx context.Context, app *v1beta1.Application, takeover diff.Takeover, subject *Subject) {
	if warning := c.Rules.Gates.Support.Warning(app); warning != "" {
		subject.addf(Warning, "%s", warning)
	}
	if takeover.Revision == nil {
		return
	}
	violations, err := c.Differ.Violations(ctx, app)
	if err != nil {
		subject.addf(Warning, "the restrictions of its definitions are not checked: %v", err)
	}
	const refused = "an edit of its spec would be refused: %v"
	definitions := &takeover.Revision.Snapshot.Definitions
	if today, err := c.Differ.Catalog.Resolve(ctx, app); err == nil {
		definitions = &today
	}
	for _, violation := range append(violations, catalog.AbstractUses(definitions, catalog.AllUses(&app.Spec))...) {
		subject.addf(AtNextRun, refused, violation)
	}
	for _, conflict := range validate.Conflicts(definitions, app.Spec.Components) {
		subject.addf(AtNextRun, refused, conflict)
	}
}
