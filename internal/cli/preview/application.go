package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/manifests"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

// Application is an Application with the document that it came from.
type Application struct {
	v1beta1.Application
	doc *manifests.Document
	// wrong holds the paths of values that had the wrong type, and were reported and left out.
	wrong []string
	// isMalformed is true if reading it gave an error.
	isMalformed bool
}

// IsApplication tells ours from the kinds of that name in other groups, such as Argo CD's.
func IsApplication(doc *manifests.Document) bool {
	return doc.Kind == "Application" && strings.HasPrefix(doc.APIVersion, v1beta1.GroupVersion.Group+"/")
}

// Namespace is the one for Applications that name none. If it is Enforced, they may name no other.
type Namespace struct {
	Name     string
	Enforced bool
}

// Read decodes Applications, and reports what the API server or the controller would refuse before rendering.
func Read(docs []*manifests.Document, namespace Namespace, r *report.Report) []*Application {
	var apps []*Application
	for _, doc := range docs {
		if want := v1beta1.GroupVersion.String(); doc.APIVersion != want {
			r.Addf(report.Error, doc.At("apiVersion"), "Applications are served as %s, not as %s", want, doc.APIVersion)
			continue
		}
		app, before := &Application{doc: doc}, r.Count(report.Error)
		app.wrong = r.Decode(doc, &app.Application, app.label)
		app.Namespace = cmp.Or(app.Namespace, namespace.Name)
		if namespace.Enforced && app.Namespace != namespace.Name {
			r.Addf(report.Error, doc.At("metadata.namespace"), "the Application's namespace is %q, but --namespace is %q", app.Namespace, namespace.Name)
		}
		app.checkMetadata(r)
		app.checkSpec(r)
		twin := slices.IndexFunc(apps, func(other *Application) bool { return other.Name == app.Name && other.Namespace == app.Namespace })
		if twin >= 0 && app.Name != "" {
			r.Addf(report.Error, doc.At("metadata.name"), "Application %q is defined twice in namespace %s; the other is at %s",
				app.Name, app.Namespace, apps[twin].doc.At("metadata.name"))
		}
		app.isMalformed = r.Count(report.Error) > before
		apps = append(apps, app)
	}
	return apps
}

// label words a path as the controller's messages do: component "web", trait "scaler": properties.
func (a *Application) label(path string) string {
	steps := manifests.SplitPath(path)
	if len(steps) < 4 || steps[0].Field != "spec" || steps[1].Field != "components" || steps[2].Index < 0 {
		return path
	}
	component := a.Spec.Components[steps[2].Index]
	subject, prefix := fmt.Sprintf("component %q", component.Name), componentPath(steps[2].Index)
	if component.Name == "" {
		return path
	}
	if len(steps) > 5 && steps[3].Field == "traits" && steps[4].Index >= 0 && component.Traits[steps[4].Index].Type != "" {
		subject, prefix = fmt.Sprintf("%s, trait %q", subject, component.Traits[steps[4].Index].Type), traitPath(prefix, steps[4].Index)
	}
	return subject + ": " + strings.TrimPrefix(path, prefix+".")
}

func componentPath(i int) string               { return fmt.Sprintf("spec.components[%d]", i) }
func traitPath(component string, i int) string { return fmt.Sprintf("%s.traits[%d]", component, i) }
func policyPath(i int) string                  { return fmt.Sprintf("spec.policies[%d]", i) }

// within reports whether path is that of a field or of something inside it. The empty path holds all.
func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// require reports a field that is absent, unless it was left out for its type.
func (a *Application) require(r *report.Report, path string, present bool) {
	if !present && !slices.ContainsFunc(a.wrong, func(wrong string) bool { return within(path, wrong) }) {
		r.Addf(report.Error, a.doc.At(path), "%s: required", a.label(path))
	}
}

func (a *Application) checkMetadata(r *report.Report) {
	if a.Name == "" && a.GenerateName != "" {
		a.Name = a.GenerateName + "xxxxx"
		r.Addf(report.Note, a.doc.At("metadata.generateName"), "the API server completes the name; here it is %s", a.Name)
	}
	a.require(r, "metadata.name", a.Name != "")
	meta := metav1.ObjectMeta{Name: cmp.Or(a.Name, "unnamed"), Namespace: a.Namespace, Labels: a.Labels, Annotations: a.Annotations}
	for _, err := range apivalidation.ValidateObjectMeta(&meta, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		r.Addf(report.Error, a.doc.At(err.Field), "%v", err)
	}
}

func (a *Application) checkSpec(r *report.Report) {
	a.require(r, "spec.components", a.Spec.Components != nil)
	named, distinct := map[string]string{}, true
	for i, component := range a.Spec.Components {
		path := componentPath(i)
		a.require(r, path+".name", component.Name != "")
		a.require(r, path+".type", component.Type != "")
		for j, trait := range component.Traits {
			a.require(r, traitPath(path, j)+".type", trait.Type != "")
		}
		if other, taken := named[component.Name]; taken && component.Name != "" {
			r.Addf(report.Error, a.doc.At(path+".name"), "two components are named %q; the other is at line %d", component.Name, a.doc.At(other).Line)
		}
		distinct = distinct && component.Name != "" && named[component.Name] == ""
		named[component.Name] = path + ".name"
	}
	for i, policy := range a.Spec.Policies {
		a.require(r, policyPath(i)+".type", policy.Type != "")
	}
	if distinct && !a.hasOwnWorkflow() {
		a.checkOrder(r)
	}
}

func (a *Application) hasOwnWorkflow() bool {
	return a.Spec.Workflow != nil && (a.Spec.Workflow.Ref != "" || len(a.Spec.Workflow.Steps) > 0)
}

// checkOrder finds each dependency on nothing by itself, for its line, and leaves cycles to the workflow engine.
func (a *Application) checkOrder(r *report.Report) {
	names := make([]string, len(a.Spec.Components))
	for i, component := range a.Spec.Components {
		names[i] = component.Name
	}
	first, known := "", true
	for i, component := range a.Spec.Components {
		for j, name := range component.DependsOn {
			path := fmt.Sprintf("%s.dependsOn[%d]", componentPath(i), j)
			first = cmp.Or(first, path)
			if !slices.Contains(names, name) {
				known = false
				r.Addf(report.Error, a.doc.At(path), "%s: there is no component %q%s", a.label(path), name, report.Suggestion(name, names))
			}
		}
	}
	if _, err := workflow.Build(&v1beta1.Snapshot{Application: a.Application}); err != nil && known {
		r.Addf(report.Error, a.doc.At(cmp.Or(first, "spec.components")), "%v", err)
	}
}
