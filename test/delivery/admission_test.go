package delivery_test

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/test/testenv"
)

const mirrorPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]
  matchConditions:
    - {name: unmirrored, expression: '!object.spec.template.spec.containers[0].image.startsWith("mirror/")'}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: "replace", path: "/spec/template/spec/containers/0/image",
          value: "mirror/" + object.spec.template.spec.containers[0].image}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s}
`

// mirrorImages makes admission put "mirror/" before the image of each Deployment in the namespace.
func (s *scene) mirrorImages() {
	s.Helper()
	env.NeedKubernetes(s, 36, "MutatingAdmissionPolicy")
	for _, object := range testenv.Objects(s, fmt.Sprintf(mirrorPolicy, s.namespace)) {
		s.create(object)
		s.Cleanup(func() { s.must(env.Client.Delete(context.Background(), object)) })
	}
	testenv.Eventually(s, "the admission policy to act", func() error {
		probe := s.deployment("probe")
		s.fromManifest(s.manifest(deployment("probe", `containers: [{name: main, image: probe}]`)), probe)
		if err := env.Client.Create(s.Context(), probe, client.DryRunAll); err != nil || mainContainer(probe).Image == "mirror/probe" {
			return err
		}
		return errors.New("the image is unchanged")
	})
}

// manifest parses one fixture, for the scene's namespace.
func (s *scene) manifest(text string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(object.UnmarshalJSON(properties(text).Raw))
	object.SetNamespace(s.namespace)
	return object
}

func (s *scene) fromManifest(manifest *unstructured.Unstructured, into *appsv1.Deployment) {
	s.Helper()
	s.must(env.Scheme.Convert(manifest, into, nil))
}
