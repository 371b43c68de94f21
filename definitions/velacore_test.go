package definitions_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testenv"
)

// TestVelaCoreRunsOurDefinitions gives every example and case to vela-core, whose CUE is older than ours.
// Each must become healthy, with the objects that our renderer makes.
func TestVelaCoreRunsOurDefinitions(t *testing.T) {
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		t.Skipf("%s does not name a vela-core binary", testenv.VelaCoreVariable)
	}
	t.Setenv("MIZZEN_CORE", binary)
	env, defs := testenv.New(t, testenv.Options{Definitions: true}), typed(t, builtIn(t))
	env.StartManager(t, env.Config, "--optimize-disable-component-revision", "--max-workflow-wait-backoff-time=2", "--kube-api-qps=500", "--kube-api-burst=500")
	// All are created first, so that vela-core's waits overlap.
	apps, rendered := allApplications(t), map[string][]*unstructured.Unstructured{}
	for name, app := range apps {
		app.Namespace = env.Namespace(t)
		objects, err := acceptedObjects(t, env, defs, app)
		if err != nil {
			t.Logf("left out: %s: %v", name, err)
			continue
		}
		must(t, env.Client.Create(t.Context(), app))
		rendered[name] = objects
	}
	// The first case would otherwise have to wait out vela-core's whole queue.
	for name := range rendered {
		env.WaitFor(t, apps[name], "a first status", func() bool { return apps[name].Status.Phase != "" })
	}
	for name, objects := range rendered {
		t.Run(name, func(t *testing.T) { awaitAndCompare(t, env, apps[name], objects) })
	}
	t.Logf("ran %d of %d", len(rendered), len(apps))
	if len(rendered) == 0 {
		t.Error("none applies")
	}
}

// allApplications returns the examples of components, traits and the steps that apply all components, and the cases
// that need no particular cluster version.
func allApplications(t *testing.T) map[string]*v1beta1.Application {
	apps := map[string]*v1beta1.Application{}
	paths, err := filepath.Glob("examples/*.yaml")
	must(t, err)
	for _, path := range paths {
		// The others need more than a bare cluster, and some would call out.
		app := applications(t, read(t, path))[0]
		onlyApplies := app.Spec.Workflow == nil || strings.Contains(path, "apply-application") || strings.Contains(path, "apply-remaining")
		if onlyApplies && len(app.Spec.Policies) == 0 && !isOwn(app.Spec.Components[0].Type) {
			apps[filepath.Base(path)] = app
		}
	}
	eachCaseFile(t, func(_ *testing.T, _ string, cases []renderCase) {
		for _, c := range cases {
			if c.Minor == 0 {
				apps[c.Case] = c.application()
			}
		}
	})
	return apps
}

// acceptedObjects renders app. Some cases are meant to fail, and others render what no API server takes.
func acceptedObjects(t *testing.T, env *testenv.Env, defs *v1beta1.Definitions, app *v1beta1.Application) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, component := range app.Spec.Components {
		if component.Type == "ref-objects" {
			return nil, errors.New("what it refers to does not exist")
		}
		result, err := renderer.Component(t.Context(), input(defs, app, component))
		if err != nil {
			return nil, err
		}
		objects = append(objects, result.Objects...)
	}
	seen := map[string]bool{}
	for _, obj := range objects {
		id := obj.GetKind() + " " + obj.GetName()
		if kind, _, _ := unstructured.NestedString(obj.Object, "spec", "type"); kind == "LoadBalancer" {
			return nil, fmt.Errorf("nothing here gives %s an address", id)
		}
		if seen[id] {
			return nil, fmt.Errorf("it renders %s twice", id)
		}
		seen[id] = true
		if err := env.Client.Create(t.Context(), obj.DeepCopy(), client.DryRunAll); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func awaitAndCompare(t *testing.T, env *testenv.Env, app *v1beta1.Application, objects []*unstructured.Unstructured) {
	var delivered []*unstructured.Unstructured
	testenv.Eventually(t, "the Application to run", func() error {
		must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(app), app))
		if app.Status.Phase == v1beta1.PhaseWorkflowFailed {
			t.Fatalf("its run failed: %+v", app.Status.Workflow.Steps)
		}
		if app.Status.Phase != v1beta1.PhaseRunning {
			env.ReportWorkloadsReady(t, metav1.NamespaceAll)
			return fmt.Errorf("its status is %+v", app.Status)
		}
		delivered = nil
		for _, obj := range objects {
			live := obj.DeepCopy()
			if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), live); err != nil {
				return err
			}
			delivered = append(delivered, live)
		}
		return nil
	})
	for i, obj := range objects {
		unstructured.RemoveNestedField(obj.Object, "spec", "template", "metadata", "labels", oam.LabelComponentRevision)
		unstructured.RemoveNestedField(obj.Object, "spec", "dataSource") // the server drops one of an unknown kind
		obj.SetNamespace(delivered[i].GetNamespace())
		checkDelivered(t, obj, delivered)
	}
}

// TestVelaCoreEvaluatesSnippetsThatAskForWorkloads gives vela-core the snippets that read fields of the context which it lacks.
// Each is put on the template of k8s-objects, which needs no chart and no source.
func TestVelaCoreEvaluatesSnippetsThatAskForWorkloads(t *testing.T) {
	binary := os.Getenv(testenv.VelaCoreVariable)
	if binary == "" {
		t.Skipf("%s does not name a vela-core binary", testenv.VelaCoreVariable)
	}
	t.Setenv("MIZZEN_CORE", binary)
	env, defs := testenv.New(t, testenv.Options{Definitions: true}), typed(t, builtIn(t)).ComponentDefinitions
	env.StartManager(t, env.Config, "--max-workflow-wait-backoff-time=1")
	const (
		note = `{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}`
		web  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: web}]}}}}`
		noteFirst, webFirst = "objects: [" + note + ", " + web + "]", "objects: [" + web + ", " + note + "]"
	)
	// A case with a message in before waits for its Deployment. The others are healthy at once.
	for name, tc := range map[string]struct{ snippetsOf, properties, before, after string }{
		"k8s-objects":                   {"k8s-objects", webFirst, "", ""},
		"ref-objects":                   {"ref-objects", noteFirst, "", ""},
		"ref-objects with a Deployment": {"ref-objects", webFirst, "Ready:0/1", "Ready:1/1"},
		"helmchart":                     {"helmchart", noteFirst, "", "Deployed"},
		"helmchart with healthStatus": {
			"helmchart", noteFirst + ", healthStatus: [{resource: {kind: Deployment, name: web}, condition: {type: Available}}]",
			"Waiting for Available=True on Deployment web", "Deployed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			meta := metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "web"}
			definition := &v1beta1.ComponentDefinition{ObjectMeta: meta, Spec: defs["k8s-objects"].Spec}
			definition.Spec.Status = defs[tc.snippetsOf].Spec.Status
			must(t, env.Client.Create(t.Context(), definition))
			app := &v1beta1.Application{ObjectMeta: meta}
			must(t, yaml.Unmarshal([]byte("components: [{name: web, type: web, properties: {"+tc.properties+"}}]"), &app.Spec))
			must(t, env.Client.Create(t.Context(), app))
			await := func(healthy bool, message string) {
				env.WaitFor(t, app, fmt.Sprintf("health %t and the message %q", healthy, message), func() bool {
					services := app.Status.Services
					return len(services) == 1 && services[0].Healthy == healthy && services[0].Message == message
				})
			}
			if tc.before != "" {
				await(false, tc.before)
				deployment := &appsv1.Deployment{ObjectMeta: meta}
				env.UpdateStatus(t, deployment, func() {
					deployment.Status = testenv.DeploymentStatus(deployment, true)
					deployment.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}}
				})
			}
			await(true, tc.after)
		})
	}
}
