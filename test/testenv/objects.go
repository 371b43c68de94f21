package testenv

import (
	"errors"
	"io"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Namespace creates a namespace that no other test uses.
func (e *Env) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Must(t, e.Client.Create(t.Context(), namespace))
	return namespace.Name
}

// Objects parses a stream of YAML or JSON documents.
func Objects(t testing.TB, manifests string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Must(t, err)
		if len(document.Raw) > 0 {
			object := &unstructured.Unstructured{}
			Must(t, object.UnmarshalJSON(document.Raw))
			objects = append(objects, object)
		}
	}
}

// Update reads object afresh, calls change and writes it back, again if someone else wrote meanwhile.
func (e *Env) Update(t testing.TB, object client.Object, change func()) {
	t.Helper()
	e.rewrite(t, object, change, func() error { return e.Client.Update(t.Context(), object) })
}

// UpdateStatus is Update for the status subresource.
func (e *Env) UpdateStatus(t testing.TB, object client.Object, change func()) {
	t.Helper()
	e.rewrite(t, object, change, func() error { return e.Client.Status().Update(t.Context(), object) })
}

func (e *Env) rewrite(t testing.TB, object client.Object, change func(), write func() error) {
	t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	Must(t, retry.RetryOnConflict(backoff, func() error {
		if err := e.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		change()
		return write()
	}))
}

// SetDeploymentReady waits for a Deployment to exist, and reports its current generation as rolled out,
// with all of its replicas ready or none.
func (e *Env) SetDeploymentReady(t testing.TB, namespace, name string, ready bool) {
	t.Helper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	e.WaitFor(t, deployment, "the Deployment to exist", func() bool { return true })
	e.UpdateStatus(t, deployment, func() { deployment.Status = DeploymentStatus(deployment, ready) })
}

// DeploymentStatus is the status of a Deployment that is rolled out, with all of its replicas ready or none.
func DeploymentStatus(deployment *appsv1.Deployment, ready bool) appsv1.DeploymentStatus {
	replicas := *deployment.Spec.Replicas
	status := appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	if ready {
		status.ReadyReplicas, status.AvailableReplicas = replicas, replicas
	} else {
		status.UnavailableReplicas = replicas
	}
	return status
}
