// Package preview renders an Application from a file with the controller's renderer, and no cluster.
//
// The controller stops at a first fault. Here the author wants all of them, each at its line, and to be told
// wherever the objects on a cluster would differ.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/guard"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Previewer renders Applications.
type Previewer struct {
	Library *library.Library
	// Evaluator runs under Limits.
	Evaluator      cueeval.Evaluator
	Limits         *guard.Guard
	ClusterVersion version.Info
	Report         *report.Report
	// Members, if set, lists the fleet. MemberVersions replaces ClusterVersion for those that it has.
	Members        func() ([]cluster.Registration, error)
	MemberVersions map[string]version.Info
}

// Group is the objects of one component or policy.
type Group struct {
	// Source is such as `Application "shop", component "web"`.
	Source  string
	Objects []*unstructured.Unstructured
}

// run is the rendering of one Application.
type run struct {
	*Previewer
	app      *Application
	renderer *render.Renderer
	input    render.Input
	// found holds the definition behind each path, such as spec.components[0], whose type is known.
	found map[string]*library.Definition
	// unplaced gives the position in the spec of each instance that no step is known to deliver. Its name may be missing or repeated.
	unplaced map[int]int
	// followsPolicies is true if topology, override and the like have been applied to the instances.
	followsPolicies bool
}

// Render returns the objects of an Application's first revision. Its faults go to the Report, and
// if there are any, the objects are not to be used.
func (p *Previewer) Render(ctx context.Context, app *Application) ([]Group, error) {
	if p.Limits.Exceeded() != nil {
		return nil, nil
	}
	r := &run{Previewer: p, app: app, renderer: render.New(p.Evaluator, render.Options{}), found: map[string]*library.Definition{}, unplaced: map[int]int{}}
	r.input = render.Input{Application: &app.Application, Definitions: &v1beta1.Definitions{}, ClusterVersion: p.ClusterVersion, PostDispatch: true}
	if !r.supportsApplication(ctx) {
		return nil, nil
	}
	r.resolve(ctx)
	r.reportConflicts()
	hash, err := revision.StoredHash(revision.Take(&app.Application, *r.input.Definitions))
	if err != nil {
		return nil, err
	}
	r.input.Revision = revision.Next(&v1beta1.Application{ObjectMeta: app.ObjectMeta}, nil, hash)

	var groups []Group
	add := func(subject string, objects []*unstructured.Unstructured) {
		if len(objects) > 0 {
			groups = append(groups, Group{fmt.Sprintf("Application %q, %s", app.Name, subject), objects})
		}
	}
	for n, instance := range r.instances(ctx) {
		if p.Limits.Exceeded() != nil {
			break
		}
		i, unplaced := r.unplaced[n]
		if !unplaced {
			i = slices.IndexFunc(app.Spec.Components, func(component v1beta1.Component) bool { return component.Name == instance.Component.Name })
		}
		objects, err := r.component(ctx, instance, i)
		if err != nil {
			return nil, err
		}
		add(instance.String(), objects)
	}
	for i := 0; i < len(app.Spec.Policies) && p.Limits.Exceeded() == nil; i++ {
		objects, err := r.policy(ctx, i)
		if err != nil {
			return nil, err
		}
		add(r.policySubject(i), objects)
	}
	return groups, nil
}

// resolve looks up each type by itself, so that one unknown type hides no other.
func (r *run) resolve(ctx context.Context) {
	for i, component := range r.app.Spec.Components {
		subject := fmt.Sprintf("component %q", component.Name)
		r.find(ctx, componentPath(i), subject, v1beta1.DefinitionComponent, component.Type)
		for j, trait := range component.Traits {
			r.find(ctx, traitPath(componentPath(i), j), subject, v1beta1.DefinitionTrait, trait.Type)
		}
	}
	for i, policy := range r.app.Spec.Policies {
		if !render.IsBuiltInPolicy(policy.Type) {
			r.find(ctx, policyPath(i), r.policySubject(i), v1beta1.DefinitionPolicy, policy.Type)
		}
	}
}

func (r *run) find(ctx context.Context, path, subject string, kind v1beta1.DefinitionType, typ string) {
	if typ == "" || r.found[path] != nil {
		return
	}
	definition, err := r.Library.Find(ctx, r.app.ObjectMeta, kind, typ)
	if err != nil {
		r.Report.Addf(report.Error, r.app.doc.At(path+".type"), "%s: %v", subject, err)
		return
	}
	if !r.mayUse(path, subject, definition, typ) {
		return
	}
	r.found[path] = definition
	definition.AddTo(r.input.Definitions, typ)
}

// fault reports a failure of the component, trait or policy at path.
func (r *run) fault(severity report.Severity, path string, err *render.InvalidError, ending string) {
	located, at := *err, r.app.doc.At(path)
	switch {
	case err.Field != "":
		at = r.app.doc.At(path + ".properties." + err.Field)
	case r.found[path] != nil:
		located.Problem = r.found[path].Locate(err.Problem)
	}
	if r.Limits.Exceeded() != nil {
		ending = "; nothing after it was checked"
	}
	r.Report.Addf(severity, at, "%v%s", &located, ending)
}

// leftOutForCall reports a template that needs I/O, and whether err is of that kind.
func (r *run) leftOutForCall(path, subject string, err error) bool {
	if !errors.Is(err, render.ErrNeedsCall) {
		return false
	}
	r.Report.Addf(report.Warning, r.app.doc.At(path), "%s is left out, since it needs a cluster or the network: %v", subject, err)
	return true
}
