package delivery_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These pin what the engine assumes of server-side apply, so that a new Kubernetes cannot change it unnoticed.

// eachKind gives a manifest of a built-in and of a custom kind, which the API server stores by different code.
func eachKind(t *testing.T, test func(s *scene, manifest func(text string) *unstructured.Unstructured)) {
	s := newStoppedScene(t)
	s.run("built-in", func(s *scene) {
		test(s, func(text string) *unstructured.Unstructured {
			return s.manifest(configMap("probe", "{text: "+text+"}"))
		})
	})
	s.run("custom", func(s *scene) {
		test(s, func(text string) *unstructured.Unstructured {
			return s.manifest(`{apiVersion: core.oam.dev/v1alpha1, kind: Policy, metadata: {name: probe}, type: ` + text + `}`)
		})
	})
}

func (s *scene) apply(object *unstructured.Unstructured, options ...client.ApplyOption) error {
	options = append(options, client.FieldOwner("probe"), client.ForceOwnership)
	return env.Client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(object), options...)
}

func TestADryRunAnswersWithAResourceVersionOnlyIfTheObjectExists(t *testing.T) {
	eachKind(t, func(s *scene, manifest func(string) *unstructured.Unstructured) {
		absent := manifest("one")
		s.must(s.apply(absent, client.DryRunAll))
		s.equal("the version of an absent object", "", absent.GetResourceVersion())

		live, present := manifest("one"), manifest("two")
		s.create(live)
		s.must(s.apply(present, client.DryRunAll))
		s.equal("the version of a present object", live.GetResourceVersion(), present.GetResourceVersion())
	})
}

func TestAnApplyWithAStaleResourceVersionCreatesButNeverUpdates(t *testing.T) {
	eachKind(t, func(s *scene, manifest func(string) *unstructured.Unstructured) {
		first, second := manifest("one"), manifest("two")
		first.SetResourceVersion("1")
		second.SetResourceVersion("1")
		s.must(s.apply(first))
		if err := s.apply(second); !apierrors.IsConflict(err) {
			s.Errorf("the second apply gave %v, want a conflict", err)
		}
		s.requireUntouched(first)
	})
}
