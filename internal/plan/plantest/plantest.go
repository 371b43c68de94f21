// Package plantest builds the inputs of planning for tests: the Application default/app, its trackers and its live objects.
package plantest

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/live"
	"mizzen.dev/mizzen/internal/plan/inventory"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// Owner is the name of the Application.
var Owner = types.NamespacedName{Namespace: "default", Name: "app"}

var apiVersions = map[string]string{"Deployment": "apps/v1", "Job": "batch/v1"}

// App returns the Application with a run of that revision in that phase. Each policy is its type, a space and its properties.
func App(t testing.TB, number int64, phase v1beta1.WorkflowPhase, components []string, policies ...string) *v1beta1.Application {
	t.Helper()
	app := &v1beta1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: Owner.Namespace, Name: Owner.Name, Generation: number}}
	for _, name := range components {
		app.Spec.Components = append(app.Spec.Components, v1beta1.Component{Name: name, Type: "k8s-objects"})
	}
	for _, text := range policies {
		policyType, properties, _ := strings.Cut(text, " ")
		app.Spec.Policies = append(app.Spec.Policies, v1beta1.ApplicationPolicy{Name: policyType, Type: policyType, Properties: Raw(t, properties)})
	}
	app.Status.ObservedGeneration = number
	app.Status.LatestRevision = &v1beta1.RevisionReference{Name: revisionName(number), Revision: number}
	app.Status.Workflow = &v1beta1.WorkflowStatus{
		AppRevision: revisionName(number), Phase: phase, Suspend: phase == v1beta1.WorkflowSuspending,
		Finished: phase == v1beta1.WorkflowSucceeded || phase == v1beta1.WorkflowFailed || phase == v1beta1.WorkflowTerminated,
	}
	return app
}

func revisionName(number int64) string { return fmt.Sprintf("%s-v%d", Owner.Name, number) }

// Raw converts YAML to the properties of a component, a policy or a step.
func Raw(t testing.TB, text string) *runtime.RawExtension {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return &runtime.RawExtension{Raw: raw}
}

// Revision returns the latest revision of app.
func Revision(app *v1beta1.Application) *revision.Revision {
	return &revision.Revision{Ref: *app.Status.LatestRevision, Snapshot: revision.Take(app, v1beta1.Definitions{})}
}

// Target returns the run that app has in its status.
func Target(app *v1beta1.Application) *revision.Target {
	return revision.NewTarget(app, Revision(app), revision.RunInStatus(app), true)
}

// Inventory returns the trackers as that run sees them.
func Inventory(app *v1beta1.Application, trackers ...*inventory.Tracker) *inventory.Inventory {
	return inventory.New(Target(app), inventory.Sorted(trackers))
}

// Entry returns that of an object, given as "Kind/name". A component of the same name has rendered it.
func Entry(object string) inventory.Entry {
	content := manifest(object)
	encoded, _ := content.MarshalJSON() // it has only strings
	return inventory.WithRef(inventory.Entry{Component: content.GetName(), Raw: &runtime.RawExtension{Raw: encoded}}, live.RefOf(content))
}

func manifest(object string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(object, "/")
	content := &unstructured.Unstructured{}
	content.SetAPIVersion("v1")
	if version, inGroup := apiVersions[kind]; inGroup {
		content.SetAPIVersion(version)
	}
	content.SetKind(kind)
	content.SetNamespace(Owner.Namespace)
	content.SetName(name)
	content.SetLabels(map[string]string{oam.LabelAppName: Owner.Name, oam.LabelAppNamespace: Owner.Namespace})
	return content
}

// Tracker returns that of the revision with a number, or the root tracker for 0. Each object is as for Entry.
func Tracker(number int64, objects ...string) *inventory.Tracker {
	t := &inventory.Tracker{Object: &v1beta1.ResourceTracker{ObjectMeta: metav1.ObjectMeta{
		Name: revisionName(number), Labels: map[string]string{oam.LabelAppName: Owner.Name, oam.LabelAppRevision: revisionName(number)},
		Annotations: map[string]string{},
	}}}
	t.Object.Spec.Type, t.Object.Spec.ApplicationGeneration = v1beta1.TrackerVersioned, number
	if number == 0 {
		t.Object.Spec.Type = v1beta1.TrackerRoot
	}
	for _, object := range objects {
		t.Entries = append(t.Entries, Entry(object))
	}
	return t
}

// Object returns a live object that the Application owns, after change has had its say. Its UID is its name.
func Object(t testing.TB, object string, change func(*unstructured.Unstructured)) *live.Object {
	t.Helper()
	content := manifest(object)
	content.SetUID(types.UID(content.GetName()))
	if change != nil {
		change(content)
	}
	compact, err := live.Compact(content)
	if err != nil {
		t.Fatal(err)
	}
	return compact
}

// Name is the reverse of Entry.
func Name(key live.Key) string { return key.Kind + "/" + key.Name }
