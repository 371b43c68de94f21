package docs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/internal/cue/deffile"
	"mizzen.dev/mizzen/internal/cue/schema"
	"mizzen.dev/mizzen/test/testenv"
)

// checkSpec completes a part of an Application.
func (p *pageCheck) checkSpec(t *testing.T, spec map[string]any) error {
	t.Helper()
	if spec["components"] == nil {
		spec["components"] = []any{}
	}
	return p.checkObjects(t, []*unstructured.Unstructured{{Object: map[string]any{
		"apiVersion": v1beta1.GroupVersion.String(), "kind": "Application", "metadata": map[string]any{"name": "example"}, "spec": spec,
	}}})
}

func (p *pageCheck) checkDefinitionFile(t *testing.T, name, text string) error {
	t.Helper()
	definition, err := deffile.Parse(name, []byte(text))
	if err != nil {
		return err
	}
	return p.checkObjects(t, []*unstructured.Unstructured{definition})
}

// checkObjects stores nothing, so no example makes the controller call the hosts that it names.
func (p *pageCheck) checkObjects(t *testing.T, objects []*unstructured.Unstructured) error {
	t.Helper()
	var faults []error
	var apps []*unstructured.Unstructured
	for _, object := range objects {
		faults = append(faults, p.dryRun(t, object))
		if object.GroupVersionKind() == v1beta1.GroupVersion.WithKind("Application") {
			apps = append(apps, object)
		} else if strings.HasSuffix(object.GroupVersionKind().Group, ".oam.dev") {
			p.earlier = append(p.earlier, jsonOf(t, object))
		}
	}
	for _, app := range apps {
		faults = append(faults, p.render(t, app), checkStepsAndPolicies(t, app))
	}
	return errors.Join(faults...)
}

func (p *pageCheck) dryRun(t *testing.T, object *unstructured.Unstructured) error {
	t.Helper()
	object = object.DeepCopy()
	if object.GetNamespace() == "" {
		object.SetNamespace(p.namespace)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
	testenv.Must(t, client.IgnoreAlreadyExists(env.Client.Create(t.Context(), namespace)))
	return client.IgnoreAlreadyExists(env.Client.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict")))
}

// render is `mizzen render`. The only warning that it forgives is for what needs a cluster or the network.
func (p *pageCheck) render(t *testing.T, app *unstructured.Unstructured) error {
	t.Helper()
	var stdout, stderr bytes.Buffer
	input := slices.Concat(p.earlier, pinnedRevisions(t, app), []string{jsonOf(t, app)})
	mizzen := cli.NewCommand()
	mizzen.SetArgs([]string{"render", "-f", "-", "-d", "testdata/own-types.yaml", "--download-charts=false"})
	mizzen.SetIn(strings.NewReader(strings.Join(input, "\n---\n")))
	mizzen.SetOut(&stdout)
	mizzen.SetErr(&stderr)
	if cli.Execute(t.Context(), mizzen) != 0 {
		return errors.New(stderr.String())
	}
	var faults []error
	for line := range strings.Lines(stderr.String()) {
		if strings.Contains(line, "warning: ") && !strings.Contains(line, "is left out, since") {
			faults = append(faults, errors.New(line))
		}
	}
	for _, object := range testenv.Objects(t, stdout.String()) {
		// The kinds of other projects are not installed.
		if err := p.dryRun(t, object); !meta.IsNoMatchError(err) {
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

func typed(t *testing.T, app *unstructured.Unstructured) *v1beta1.Application {
	t.Helper()
	typed := &v1beta1.Application{}
	testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(app.Object, typed))
	return typed
}

// pinnedRevisions returns what the controller has made of the built-in components that app pins.
func pinnedRevisions(t *testing.T, app *unstructured.Unstructured) (revisions []string) {
	t.Helper()
	for _, component := range typed(t, app).Spec.Components {
		if name, pin, isPinned := strings.Cut(component.Type, "@"); isPinned {
			revision := &v1beta1.DefinitionRevision{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: name + "-" + pin}}
			env.WaitFor(t, revision, "the pinned revision", func() bool { return true })
			revision.SetGroupVersionKind(v1beta1.GroupVersion.WithKind("DefinitionRevision"))
			revisions = append(revisions, jsonOf(t, revision))
		}
	}
	return revisions
}

// checkStepsAndPolicies compares their properties with what the built-in types declare, which `mizzen render` leaves to the run.
func checkStepsAndPolicies(t *testing.T, app *unstructured.Unstructured) error {
	t.Helper()
	var faults []error
	check := func(kind string, users []any) {
		for _, user := range users {
			user := user.(map[string]any)
			definition := &unstructured.Unstructured{}
			definition.SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind))
			if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: testenv.SystemNamespace, Name: fmt.Sprint(user["type"])}, definition); err != nil {
				faults = append(faults, client.IgnoreNotFound(err)) // render reports a type that does not exist
				continue
			}
			template, _, _ := unstructured.NestedString(definition.Object, "spec", "schematic", "cue", "template")
			properties, _ := user["properties"].(map[string]any)
			found := schema.ParseDeclared(template).Check(properties)
			if len(found.Unknown) > 0 || len(found.Missing) > 0 && user["inputs"] == nil {
				faults = append(faults, fmt.Errorf("%s has the unknown properties %v, and lacks %v", user["name"], found.Unknown, found.Missing))
			}
		}
	}
	policies, _, _ := unstructured.NestedSlice(app.Object, "spec", "policies")
	check("PolicyDefinition", policies)
	steps, _, _ := unstructured.NestedSlice(app.Object, "spec", "workflow", "steps")
	check("WorkflowStepDefinition", steps)
	for _, step := range steps {
		subSteps, _ := step.(map[string]any)["subSteps"].([]any)
		check("WorkflowStepDefinition", subSteps)
	}
	return errors.Join(faults...)
}

func jsonOf(t *testing.T, object client.Object) string {
	t.Helper()
	text, err := json.Marshal(object)
	testenv.Must(t, err)
	return string(text)
}
