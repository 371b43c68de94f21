package delivery_test

import (
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

func (s *scene) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// These name an object. They do not read it.
func (s *scene) deployment(name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: s.meta(name)}
}
func (s *scene) service(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: s.meta(name)}
}
func (s *scene) secret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: s.meta(name)} }
func (s *scene) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: s.meta(name)}
}

// read fills in an object that must exist.
func read[T client.Object](s *scene, object T) T {
	s.Helper()
	s.must(env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (s *scene) exists(object client.Object) bool {
	s.Helper()
	err := env.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object)
	s.must(client.IgnoreNotFound(err))
	return err == nil
}

func (s *scene) must(err error) {
	s.Helper()
	testenv.Must(s, err)
}

func (s *scene) equal(what string, want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *scene) create(object client.Object, options ...client.CreateOption) {
	s.Helper()
	s.must(env.Client.Create(s.Context(), object, options...))
}

func (s *scene) createAll(manifests string) {
	s.Helper()
	for _, object := range testenv.Objects(s, manifests) {
		object.SetNamespace(s.namespace)
		s.create(object)
	}
}

func (s *scene) delete(object client.Object) {
	s.Helper()
	s.must(env.Client.Delete(s.Context(), object))
}

// forceDelete removes an object despite its finalizers.
func (s *scene) forceDelete(object client.Object) {
	s.Helper()
	s.delete(object)
	s.must(client.IgnoreNotFound(env.Client.Patch(s.Context(), object, mergePatch(`{"metadata":{"finalizers":null}}`))))
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

func (s *scene) patch(object client.Object, text string) {
	s.Helper()
	s.must(env.Client.Patch(s.Context(), object, mergePatch(text)))
}

// requireUntouched checks that objects have not been written since they were read.
func (s *scene) requireUntouched(objects ...client.Object) {
	s.Helper()
	for _, before := range objects {
		s.equal("untouched "+before.GetName(), before, read(s, before.DeepCopyObject().(client.Object)))
	}
}

// requireKept checks that objects have not been deleted or replaced since they were read.
func (s *scene) requireKept(objects ...client.Object) {
	s.Helper()
	for _, before := range objects {
		now := read(s, before.DeepCopyObject().(client.Object))
		if now.GetUID() != before.GetUID() || now.GetDeletionTimestamp() != nil {
			s.Fatalf("%T %s was deleted", before, before.GetName())
		}
	}
}

// requireRecreated deletes an object and waits for it to come back.
func (s *scene) requireRecreated(object client.Object) {
	s.Helper()
	uid := read(s, object).GetUID()
	s.delete(object)
	defer s.logLatency("recreation")()
	env.WaitFor(s, object, "the object to come back", func() bool { return object.GetUID() != uid })
}

// logLatency logs the time until its result is called.
func (s *scene) logLatency(what string) func() {
	start := time.Now()
	return func() {
		s.Helper()
		s.Logf("latency of %s: %s", what, time.Since(start).Round(time.Millisecond))
	}
}

// text is what the ConfigMap of a note component holds.
func (s *scene) text(name string) string {
	s.Helper()
	return read(s, s.configMap(name)).Data["text"]
}

func (s *scene) setText(name, text string) {
	s.Helper()
	s.patch(s.configMap(name), `{"data":{"text":"`+text+`"}}`)
}

func (s *scene) waitText(name, text string) {
	s.Helper()
	configMap := s.configMap(name)
	env.WaitFor(s, configMap, "the text "+text, func() bool { return configMap.Data["text"] == text })
}

func mainContainer(deployment *appsv1.Deployment) *corev1.Container {
	return &deployment.Spec.Template.Spec.Containers[0]
}

func (s *scene) waitImage(name, image string) *appsv1.Deployment {
	s.Helper()
	deployment := s.deployment(name)
	env.WaitFor(s, deployment, "the image "+image, func() bool { return mainContainer(deployment).Image == image })
	return deployment
}

// list returns the objects of the kinds that have the labels, in any namespace, except those that have an owner.
func (s *scene) list(kinds []schema.GroupVersionKind, labels client.MatchingLabels) []unstructured.Unstructured {
	s.Helper()
	var objects []unstructured.Unstructured
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		s.must(env.Client.List(s.Context(), list, labels))
		for _, object := range list.Items {
			if len(object.GetOwnerReferences()) == 0 {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// usualKinds are those that the fixtures deliver.
var usualKinds = []schema.GroupVersionKind{
	{Group: "apps", Version: "v1", Kind: "Deployment"},
	{Version: "v1", Kind: "Service"},
	{Version: "v1", Kind: "ConfigMap"},
	{Version: "v1", Kind: "Secret"},
	{Version: "v1", Kind: "ServiceAccount"},
}

// reportReady stands in for the workload controllers: each new generation in the namespace becomes ready.
func (s *scene) reportReady() {
	s.Helper()
	deployments := &appsv1.DeploymentList{}
	s.must(env.Client.List(s.Context(), deployments, client.InNamespace(s.namespace)))
	for _, deployment := range deployments.Items {
		if deployment.Status.ObservedGeneration != deployment.Generation {
			before := deployment.DeepCopy()
			deployment.Status = testenv.DeploymentStatus(&deployment, true)
			s.must(client.IgnoreNotFound(env.Client.Status().Patch(s.Context(), &deployment, client.MergeFrom(before))))
		}
	}
}
