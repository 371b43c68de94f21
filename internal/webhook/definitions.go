package webhook

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/restrict"
	"mizzen.dev/mizzen/internal/store/catalog"
)

var templatePath = specPath.Child("schematic", "cue", "template")

// handleDefinition applies the rules of all definitions, and then those of the kind. It also guards deletions.
func handleDefinition[T any, P interface {
	*T
	client.Object
}](a *admitter, rules func(context.Context, P, *result) error) admission.Handler {
	return guardDeletion[T, P](a, handle(func(ctx context.Context, r request[T], v *result) error {
		definition, old := catalog.View(P(r.object)), catalog.Definition{}
		if r.old != nil {
			old = catalog.View(P(r.old))
		}
		if r.old != nil && old.Object.GetDeletionTimestamp() != nil {
			return nil
		}
		// A definition can be restricted whatever else is wrong with it by now.
		if r.old == nil || !sameRestrictions(definition, old) {
			for _, fault := range restrict.Check(definition.Type, definition.Common.Restrictions, definition.Object.GetAnnotations()) {
				v.refuse(fault.Path, "%s", fault.Problem)
			}
		}
		if r.old != nil && sameContent(definition, old) {
			return nil
		}
		a.checkGlobal(definition, old, v)
		if err := a.checkVersion(ctx, definition, v); err != nil || !checkDefinitionSupport(definition.Object, v) {
			return err
		}
		return rules(ctx, r.object, v)
	}))
}

func sameRestrictions(a, b catalog.Definition) bool {
	return equality.Semantic.DeepEqual(a.Common.Restrictions, b.Common.Restrictions) && restrict.SameAnnotations(a.Object.GetAnnotations(), b.Object.GetAnnotations())
}

func sameContent(a, b catalog.Definition) bool {
	const key = oam.AnnotationRevisionName
	return a.HasContentOf(b) && a.Object.GetAnnotations()[key] == b.Object.GetAnnotations()[key]
}

func (a *admitter) checkVersion(ctx context.Context, d catalog.Definition, v *result) error {
	fault := d.CheckVersion()
	if name := d.NamedRevision(); fault == nil && name != "" && d.Type != v1beta1.DefinitionWorkflowStep {
		existing := &v1beta1.DefinitionRevision{}
		if found, err := a.exists(ctx, d.Object.GetNamespace(), name, existing); err != nil || !found {
			return err
		}
		fault = d.CheckRevision(existing)
	}
	switch {
	case fault == nil:
	case d.Version == "":
		v.refuse(annotationsPath.Key(oam.AnnotationRevisionName), "%v", fault)
	default:
		v.refuse(specPath.Child("version"), "%v", fault)
	}
	return nil
}

func (a *admitter) checkComponent(ctx context.Context, d *v1beta1.ComponentDefinition, v *result) error {
	if err := a.checkWorkload(d.Spec.Workload, v); err != nil {
		return err
	}
	_, err := a.checkTemplate(ctx, catalog.View(d).Template(), v)
	return err
}

func (a *admitter) checkTrait(ctx context.Context, d *v1beta1.TraitDefinition, v *result) error {
	template := catalog.View(d).Template()
	if template == "" && d.Spec.DefinitionRef.Name == "" {
		v.refuse(templatePath, "a trait needs a template, or spec.definitionRef")
	}
	_, err := a.checkTemplate(ctx, template, v)
	return err
}

// checkStep does not refuse a template that fails to compile, which vela-core admits.
func (a *admitter) checkStep(ctx context.Context, d *v1beta1.WorkflowStepDefinition, v *result) error {
	template := catalog.View(d).Template()
	if !a.isWithinSize(template, v) || !a.CheckOutputKinds {
		return nil
	}
	answer, err := a.inspect(ctx, template, v)
	if answer == nil {
		return err
	}
	return a.checkOutputKinds(answer.OutputKinds, v)
}

// checkTemplate returns nil unless the template is known to compile.
func (a *admitter) checkTemplate(ctx context.Context, template string, v *result) (*cueeval.SchemaAnswer, error) {
	if !a.isWithinSize(template, v) {
		return nil, nil
	}
	answer, err := a.inspect(ctx, template, v)
	if answer == nil {
		return nil, err
	}
	if answer.Invalid != "" {
		v.refuse(templatePath, "%s", answer.Invalid)
		return nil, nil
	}
	if a.CheckOutputKinds {
		err = a.checkOutputKinds(answer.OutputKinds, v)
	}
	return answer, err
}

func (a *admitter) isWithinSize(template string, v *result) bool {
	limit := a.Render.MaxTemplateBytes
	within := int64(len(template)) <= limit
	if !within {
		v.refuse(templatePath, "%d bytes are over the limit of %d (--max-template-bytes)", len(template), limit)
	}
	return within
}

// inspect returns nil if there is no template, or if its evaluation did not end.
func (a *admitter) inspect(ctx context.Context, template string, v *result) (*cueeval.SchemaAnswer, error) {
	if template == "" {
		return nil, nil
	}
	ctx, cancel := forEvaluation(ctx)
	defer cancel()
	answer, err := a.evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: template}})
	if limit, exceeded := errors.AsType[*cueeval.LimitError](err); exceeded {
		v.refuse(templatePath, "%v", limit)
		return nil, nil
	}
	if err != nil {
		return nil, v.warnIfSlow(ctx, templatePath, err)
	}
	return &answer, nil
}

func (a *admitter) checkOutputKinds(kinds []cueeval.OutputKind, v *result) error {
	for _, kind := range kinds {
		mapping, err := a.mappingOf(v1beta1.WorkloadKind(kind))
		if err != nil {
			return err
		}
		if mapping == nil {
			v.refuse(templatePath, "it makes a %s of %s, which the cluster does not have (ValidateResourcesExist)", kind.Kind, kind.APIVersion)
		}
	}
	return nil
}

// mappingOf returns nil if the cluster does not have the kind.
func (a *admitter) mappingOf(kind v1beta1.WorkloadKind) (*meta.RESTMapping, error) {
	gvk := runtimeschema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
	if gvk.Version == "" {
		return nil, nil
	}
	mapping, err := a.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("looking up %s: %w", gvk, err)
	}
	return mapping, nil
}
