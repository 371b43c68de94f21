package swap_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/workflow"
	"mizzen.dev/mizzen/test/testenv"
)

// Most Applications are in shop, and one delivers to east. The workloads of slow become ready only after the swap.
const shop, east, slow = "shop", "east", "slow"

// site is a control plane that one test has to itself.
type site struct {
	*testing.T
	env *testenv.Env
	// flags are given to both controllers.
	flags []string
	// prompt names the namespaces whose workloads are reported ready during each wait.
	prompt []string
	// hasPods is true if Deployments have their controller. Otherwise the test writes their status.
	hasPods bool
	// lease is the one that both controllers contend for, and labels go on each new Application.
	lease  string
	labels map[string]string
}

func siteOn(t *testing.T, env *testenv.Env) *site {
	return &site{T: t, env: env, prompt: []string{shop, east}, lease: "kubevela"}
}

func newSite(t *testing.T, options testenv.Options) *site {
	t.Helper()
	return siteOn(t, testenv.New(t, options))
}

// newSharedSite has Mizzen's CRDs and no definitions, and is emptied when the test ends. The test must not be parallel,
// since the scenario's names are fixed, and must itself delete what it creates outside the scenario's namespaces.
func newSharedSite(t *testing.T) *site {
	t.Helper()
	s := siteOn(t, &env)
	t.Cleanup(s.empty) // after the cleanups that kill its controllers
	return s
}

// empty leaves the namespaces themselves, since nothing here would finish deleting them.
func (s *site) empty() {
	kinds := []client.Object{objectOfKind("cue.oam.dev/v1alpha1", "Package")}
	for version, names := range storedKinds {
		for _, name := range names {
			kinds = append(kinds, objectOfKind(version, name))
		}
	}
	s.env.DeleteLeftovers(s, []string{shop, east, slow, testenv.SystemNamespace}, kinds...)
}

func objectOfKind(apiVersion, kind string) client.Object {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
}

func (s *site) must(err error) {
	s.Helper()
	testenv.Must(s, err)
}

func (s *site) equal(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: shop, Name: name} }

func application(name string) *v1beta1.Application {
	return &v1beta1.Application{ObjectMeta: named(name)}
}
func configMap(name string) *corev1.ConfigMap   { return &corev1.ConfigMap{ObjectMeta: named(name)} }
func secret(name string) *corev1.Secret         { return &corev1.Secret{ObjectMeta: named(name)} }
func deployment(name string) *appsv1.Deployment { return &appsv1.Deployment{ObjectMeta: named(name)} }

func in[O client.Object](namespace string, object O) O {
	object.SetNamespace(namespace)
	return object
}

func read[O client.Object](s *site, object O) O {
	s.Helper()
	s.must(s.env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (s *site) create(object client.Object) {
	s.Helper()
	s.must(s.env.Client.Create(s.Context(), object))
}

// createForNow is for what empty would not delete.
func (s *site) createForNow(object client.Object) {
	s.Helper()
	s.create(object)
	s.Cleanup(func() { s.must(s.env.Client.Delete(context.Background(), object)) })
}

func (s *site) delete(object client.Object) {
	s.Helper()
	s.must(s.env.Client.Delete(s.Context(), object))
}

func (s *site) patch(object client.Object, kind types.PatchType, text string) {
	s.Helper()
	s.must(s.env.Client.Patch(s.Context(), object, client.RawPatch(kind, []byte(text))))
}

func (s *site) applications() []v1beta1.Application {
	s.Helper()
	var list v1beta1.ApplicationList
	s.must(s.env.Client.List(s.Context(), &list))
	return list.Items
}

func (s *site) scenarioFile(name string) string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "scenario", name+".yaml"))
	s.must(err)
	return string(text)
}

// install creates definitions in the system namespace.
func (s *site) install(manifests string) {
	s.Helper()
	for _, object := range testenv.Objects(s, manifests) {
		s.create(in(testenv.SystemNamespace, object))
	}
}

// release applies the Applications of a file, and waits for the phase that each names.
func (s *site) release(file string) {
	s.Helper()
	phases := map[*v1beta1.Application]v1beta1.Phase{}
	for document := range strings.SplitSeq(s.scenarioFile(file), "\n---\n") {
		wanted := application("")
		s.must(yaml.UnmarshalStrict([]byte(document), wanted))
		app := in(wanted.Namespace, application(wanted.Name))
		phases[app] = v1beta1.Phase(wanted.Annotations["phase"])
		delete(wanted.Annotations, "phase")
		wanted.Labels = s.labels
		if err := s.env.Client.Create(s.Context(), wanted.DeepCopy()); err == nil {
			continue
		} else if client.IgnoreAlreadyExists(err) != nil {
			s.Fatal(err)
		}
		s.env.Update(s, app, func() {
			app.Spec = *wanted.Spec.DeepCopy()
			for key, value := range wanted.Annotations {
				metav1.SetMetaDataAnnotation(&app.ObjectMeta, key, value)
			}
		})
	}
	for app, phase := range phases {
		s.waitPhase(app, phase)
	}
}

func (s *site) waitFor(object client.Object, what string, holds func() bool) {
	s.Helper()
	s.env.WaitFor(s, object, what, func() bool {
		if holds() {
			return true
		}
		s.reportReady()
		return false
	})
}

func (s *site) reportReady() {
	s.Helper()
	for _, namespace := range s.prompt {
		if s.hasPods {
			s.reportPodsReady(namespace)
		} else {
			s.env.ReportWorkloadsReady(s, namespace)
		}
	}
}

func (s *site) waitPhase(app *v1beta1.Application, phase v1beta1.Phase) {
	s.Helper()
	s.waitFor(app, "the phase "+string(phase), func() bool { return app.Status.ObservedGeneration == app.Generation && app.Status.Phase == phase })
}

func (s *site) waitText(name, text string) {
	s.Helper()
	object := configMap(name)
	s.waitFor(object, "the text "+text, func() bool { return object.Data["text"] == text })
}

// steer edits a run's status, as either command line does.
func (s *site) steer(name string, edit func(*v1beta1.WorkflowStatus) error) {
	s.Helper()
	app := application(name)
	s.env.UpdateStatus(s, app, func() { s.must(edit(app.Status.Workflow)) })
}

func resume(run *v1beta1.WorkflowStatus) error { return workflow.Resume(run, "") }
