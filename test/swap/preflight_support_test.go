package swap_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

const ofANewerRelease = `
{apiVersion: core.oam.dev/v1beta1, kind: TraitDefinition, metadata: {name: lone}, spec: {conflictsWith: ["*"], schematic: {cue: {template: "patch: {}"}}}}
---
{apiVersion: core.oam.dev/v1beta1, kind: ComponentDefinition, metadata: {name: addon}, spec: {workload: {}, schematic: {cue: {template: 'import "vela/addon"'}}}}
`

// serveKind adds a kind that takes any content, with one object for each name, until the test ends.
func (s *site) serveKind(group, version, kind, namespace string, names ...string) {
	s.Helper()
	s.createForNow(testenv.Objects(s, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]ss}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
		group, version, kind, strings.ToLower(kind)))[0])
	for _, name := range names {
		object := testenv.Objects(s, fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: %s, namespace: %s}}", group, version, kind, name, namespace))[0]
		testenv.Eventually(s, kind+" to be served", func() error { return s.env.Client.Create(s.Context(), object) })
		s.Cleanup(func() { s.must(s.env.Client.Delete(context.Background(), object)) })
	}
}

func TestWhatANewerKubeVelaHasIsNamed(t *testing.T) {
	s := newBareSite(t)
	s.install(s.scenarioFile("definitions"))
	s.install(ofANewerRelease)
	mizzen := s.startMizzen()
	s.deliver("crowded", "components: [{name: crowded, type: note, properties: {text: x}, traits: [{type: lone}, {type: lone}]}]")
	s.deliver("shell", `components: [{name: shell, type: note, properties: {text: "$(HOME)"}}]`)
	s.deliver("later", "components: [{name: later, type: note, properties: {text: x}}]")
	s.stop(mizzen) // its watch would go on pruning by the old schema for some seconds

	const field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/paused"
	crd, later := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "applications.core.oam.dev"}}, application("later")
	s.patch(crd, types.JSONPatchType, `[{"op":"add","path":"`+field+`","value":{"type":"boolean"}}]`)
	s.Cleanup(func() {
		s.must(s.env.Client.Patch(context.Background(), crd, client.RawPatch(types.JSONPatchType, []byte(`[{"op":"remove","path":"`+field+`"}]`))))
	})
	s.waitFor(later, "the field to be stored", func() bool {
		s.patch(application("later"), types.MergePatchType, `{"spec":{"paused":true}}`)
		return later.Generation > 1
	})
	mizzen = s.startMizzen()
	s.waitFor(later, "the field of a newer CRD to be refused", func() bool {
		return strings.Contains(later.Status.Conditions.Get(v1beta1.ConditionParsed).Message, "spec.paused: this field is not supported")
	})
	s.stop(mizzen)

	s.serveKind("config.oam.dev", "v1alpha1", "Config", shop, "login")
	s.serveKind("config.oam.dev", "v1alpha1", "ConfigTemplate", testenv.SystemNamespace, "deny", "database")
	s.patch(in(testenv.SystemNamespace, &v1beta1.TraitDefinition{ObjectMeta: named("lone")}), types.MergePatchType, `{"spec":{"restrictions":{"namespaces":["other"]}}}`)
	s.patch(application("shell"), types.MergePatchType, `{"metadata":{"annotations":{"app.oam.dev/cel-expressions":"true"}}}`)
	manager := s.plantController()
	s.giveFlags(manager, "--feature-gates=EnableCelExpressions=true", "--workflow-http-deny-config-template-name=deny")
	s.requireMatches(s.preflight(3),
		`note: ComponentDefinition vela-system/addon cannot be used: .*the component type addon is not supported`,
		`blocker: Config shop/login .*not supported`, `blocker: ConfigTemplate vela-system/database `, `note: ConfigTemplate vela-system/deny `,
		`shop/crowded: differs\n  at-next-run: an edit .* "lone" is restricted.*\n  at-next-run: an edit .* conflicts with`,
		`shop/later: blocked\n  blocker: spec.paused: `,
		`shop/shell: blocked\n  blocker: spec.components\[0\].properties.text: expressions are not supported.*\nApplications`)
	s.giveFlags(manager, "--feature-gates=RestrictDefinitionNamespaces=false")
	s.requireMatches(s.preflight(3), `shop/crowded: differs\n  at-next-run: an edit .* conflicts with`, `shop/shell: differs\n  warning: .*plain text`)
}
