package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/placement"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// referencesType is the component whose properties name objects, which a controller fetches before it renders.
const referencesType = "ref-objects"

// attempt is a component from which each fault is taken out in turn, so that the renderer comes to the next.
type attempt struct {
	*run
	in   render.Input
	path string
	// traitPaths holds the path of each trait that is left.
	traitPaths []string
	// removed holds the properties that were taken out, by the path of their component or trait.
	removed map[string][]string
	// isFake is true once the component's own template has been replaced.
	isFake   bool
	instance placement.Instance
	// isOverridden is true if the instance is not as the spec has the component.
	isOverridden bool
}

// component renders an instance. i is the position of its component in the spec, or -1.
func (r *run) component(ctx context.Context, instance placement.Instance, i int) ([]*unstructured.Unstructured, error) {
	a := r.newAttempt(ctx, instance, i)
	a.reportUnknownProperties()
	subject := fmt.Sprintf("component %q", a.in.Component.Name)
	if definition := r.found[a.path]; definition != nil && definition.Name == referencesType {
		r.Report.Addf(report.Warning, r.app.doc.At(a.path), "component %q is left out, since the objects that it refers to are not fetched here", a.in.Component.Name)
		a.useFake()
	}
	for {
		result, err := r.withCharts(ctx, a.in, r.renderer.Component)
		invalid, isInvalid := errors.AsType[*render.InvalidError](err)
		switch {
		case err == nil && a.isFake:
			return nil, nil
		case err == nil:
			a.noteDifferences()
			return r.unpackReleases(a.path, subject, result.Objects), nil
		case r.leftOutForCall(a.path, subject, err), r.leftOutForChart(a.path, subject, err):
			return nil, nil
		case !isInvalid:
			return nil, err
		}
		a.report(ctx, invalid)
		if r.Limits.Exceeded() != nil || !a.takeOut(invalid) {
			return nil, nil
		}
	}
}

// newAttempt starts without what has no definition, which is reported already.
func (r *run) newAttempt(ctx context.Context, instance placement.Instance, i int) *attempt {
	path, traitPaths := r.pathsOf(ctx, instance, i)
	a := &attempt{run: r, in: r.input, path: path, removed: map[string][]string{}, instance: instance}
	a.isOverridden = i < 0 || !revision.SameSpec(
		&v1beta1.ApplicationSpec{Components: r.app.Spec.Components[i : i+1]}, &v1beta1.ApplicationSpec{Components: []v1beta1.Component{instance.Component}})
	a.in.Component, a.in.Placement = instance.Component, instance.Placement
	if stored, known := r.MemberVersions[instance.Placement.Cluster]; known {
		a.in.ClusterVersion = stored
	}
	a.in.Component.Traits = nil
	for j, trait := range instance.Component.Traits {
		if r.found[traitPaths[j]] != nil {
			a.in.Component.Traits, a.traitPaths = append(a.in.Component.Traits, trait), append(a.traitPaths, traitPaths[j])
		}
	}
	if r.found[a.path] == nil {
		a.useFake()
	}
	return a
}

// fault says so if the value at fault may be an override's, since the line is that of the component.
func (a *attempt) fault(severity report.Severity, path string, err *render.InvalidError, ending string) {
	if a.isOverridden {
		ending = fmt.Sprintf(" (as step %q delivers it)%s", a.instance.Step, ending)
	}
	a.run.fault(severity, path, err, ending)
}

func (a *attempt) pathOf(err *render.InvalidError) string {
	if err.TraitIndex == cueeval.NoTrait {
		return a.path
	}
	return a.traitPaths[err.TraitIndex]
}

func (a *attempt) reportUnknownProperties() {
	refused, ignored := a.renderer.Properties(a.in).Split(render.Strictness{})
	for _, misspelt := range refused {
		a.fault(report.Error, a.pathOf(misspelt), misspelt, "")
	}
	for _, unknown := range ignored {
		a.fault(report.Warning, a.pathOf(unknown), unknown, "")
	}
}

// report says nothing of a failure that may only come from what was taken out.
func (a *attempt) report(ctx context.Context, err *render.InvalidError) {
	path := a.pathOf(err)
	switch later := a.suppliedLater(); {
	case a.Limits.Exceeded() != nil:
		a.fault(report.Error, path, err, "")
	case err.Field != "" && overlaps(a.removed[path], err.Field):
	case err.Field == "" && len(a.removed[path]) > 0:
	case err.Field == "" && a.isFake && a.compiles(ctx, path):
	case err.Field == "" && a.isPostDispatch(err) && a.compiles(ctx, path):
		a.fault(report.Note, path, err, "; the trait is left out, since it runs after dispatch and there is no live workload")
	case err.Incomplete && later != "":
		a.fault(report.Warning, path, err, "; it is left out, since "+later+" may supply the value")
	default:
		a.fault(report.Error, path, err, "")
	}
}

func (a *attempt) isPostDispatch(err *render.InvalidError) bool {
	return err.TraitIndex != cueeval.NoTrait && render.StageOf(a.in.Definitions, err.Trait) == v1beta1.StagePostDispatch
}

// compiles reports whether the template at path could render at all.
func (a *attempt) compiles(ctx context.Context, path string) bool {
	if a.found[path] == nil {
		return true
	}
	answer, err := a.Evaluator.Schema(ctx, cueeval.SchemaRequest{Template: cueeval.Template{Source: a.found[path].Template}})
	return err == nil && answer.Invalid == ""
}

// takeOut removes the property at fault or else its template. It returns false if nothing is left to check.
func (a *attempt) takeOut(err *render.InvalidError) bool {
	path, i, component := a.pathOf(err), err.TraitIndex, &a.in.Component
	properties := &component.Properties
	if i != cueeval.NoTrait {
		properties = &component.Traits[i].Properties
	}
	if rest, field := without(*properties, err.Field); field != "" && !err.Incomplete {
		*properties, a.removed[path] = rest, append(a.removed[path], field)
		return true
	}
	if i != cueeval.NoTrait {
		component.Traits, a.traitPaths = slices.Delete(component.Traits, i, i+1), slices.Delete(a.traitPaths, i, i+1)
		return true
	}
	if a.isFake {
		return false
	}
	a.useFake()
	return true
}

// isFake lets the properties of traits be checked where their component does not render.
var isFake = &v1beta1.ComponentDefinition{Spec: v1beta1.ComponentDefinitionSpec{Schematic: &v1beta1.Schematic{
	CUE: &v1beta1.CUESchematic{Template: `output: {
	apiVersion: "apps/v1"
	kind:       "Deployment"
	metadata: name: context.name
	spec: template: spec: containers: [{name: context.name, image: "none"}]
}`},
}}}

func (a *attempt) useFake() {
	definitions := *a.in.Definitions
	definitions.ComponentDefinitions = map[string]*v1beta1.ComponentDefinition{}
	maps.Copy(definitions.ComponentDefinitions, a.in.Definitions.ComponentDefinitions)
	definitions.ComponentDefinitions[a.in.Component.Type] = isFake
	a.in.Definitions, a.in.Component.Properties, a.isFake = &definitions, nil, true
}
