package swap_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/test/testenv"
)

func (s *site) installBuiltIn(names ...string) {
	s.Helper()
	for _, name := range names {
		definition, err := os.ReadFile(filepath.Join(testenv.Root(), "charts", "mizzen", "definitions", name+".yaml"))
		s.must(err)
		s.install(string(definition))
	}
}

func (s *site) requireLacks(text string, unwanted string) {
	s.Helper()
	if strings.Contains(text, unwanted) {
		s.Errorf("%q is in:\n%s", unwanted, text)
	}
}

func TestTheCommandLineFindsTheKeyOrSaysThatItDoesNotKnow(t *testing.T) {
	s := newBareSite(t)
	s.installBuiltIn("component-ref-objects", "component-helmchart", "workflowstep-deploy")
	const keyFlag = "--identity-key-secret=default/other-identity-key"
	manager := s.plantController()
	s.giveFlags(manager, keyFlag)
	s.env.Update(s, manager, func() { manager.Labels["helm.sh/chart"] = "vela-core-1.11.0" })
	server := testenv.NewChartServer(t, false, nil)
	server.Publish(t, "shop", "1.0.0", map[string]string{"templates/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}}"})
	s.create(&corev1.Secret{ObjectMeta: named("values"), StringData: map[string]string{"values.yaml": "word: first"}})
	source := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "source"}, StringData: map[string]string{"word": "first"}}
	s.createForNow(source)
	mizzen := s.startMizzen(keyFlag)
	s.deliver("chart", "components: [{name: shop, type: helmchart, properties: {chart: {source: shop, repoURL: %q, version: 1.0.0}, "+
		"valuesFrom: [{kind: Secret, name: values}]}}]", server.URL)
	s.deliver("copier", `{components: [{name: source, type: ref-objects, properties: {objects: [{resource: secret, namespace: default}]}}],
		policies: [{name: here, type: topology, properties: {namespace: %s}}]}`, shop)
	s.stop(mizzen)
	s.patch(application("copier"), types.MergePatchType, `{"metadata":{"annotations":{"`+oam.AnnotationAutoUpdate+`":"true"}}}`)
	status := func() string {
		var out bytes.Buffer
		root := cli.NewCommand()
		root.SetArgs([]string{"status", "chart", "-n", shop, "--kubeconfig=" + testenv.Kubeconfig(s, s.env.Config)})
		root.SetOut(&out)
		root.SetErr(&out)
		cli.Execute(s.Context(), root)
		return out.String()
	}
	const pending, predicted = "the change of a chart's values", "would start"

	unchanged := s.preflight(1) + status()
	for _, unwanted := range []string{pending, predicted, "it is unknown"} {
		s.requireLacks(unchanged, unwanted)
	}

	s.patch(secret("values"), types.MergePatchType, `{"stringData":{"values.yaml":"word: second"}}`)
	s.patch(source, types.MergePatchType, `{"stringData":{"word":"second"}}`)
	s.requireMatches(status(), pending)
	s.requireMatches(s.preflight(1), "a run of revision chart-v1 would start", "a run of revision copier-v2 would start")

	s.giveFlags(manager)
	const unknownValues = "it is unknown whether the data behind valuesFrom has changed"
	s.requireMatches(status(), unknownValues)
	report := s.preflight(1)
	s.requireMatches(report, unknownValues, "it is unknown whether the Secrets that it copies have changed")
	s.requireLacks(report, predicted)
}

func TestPreflightNamesWhatTheControllerMayNotKeepCopiesFor(t *testing.T) {
	s := newBareSite(t)
	s.installBuiltIn("component-k8s-objects")
	manager := s.plantController()
	s.giveFlags(manager, "--feature-gates=AuthenticateApplication=true")
	s.env.Update(s, manager, func() { manager.Spec.Template.Spec.ServiceAccountName = "core" })
	mizzen := s.startMizzen()
	const spec = "components: [{name: it, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: %s, metadata: {name: it}, data: {word: d29yZA==}}]}}]"
	s.deliver("open", spec, "ConfigMap")
	s.deliver("guarded", spec, "Secret")
	s.stop(mizzen)

	report := s.preflight(3)
	s.requireMatches(report, `warning: a run that renders, copies or reads a Secret fails`,
		`^Application shop/guarded: blocked\n  blocker: .*grant service account vela-system/core get, create, update, patch, delete on Secrets in namespace shop`)
	s.requireLacks(report, "shop/open: blocked")

	name := metav1.ObjectMeta{Name: "mizzen-secrets"}
	s.createForNow(&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get", "create", "update", "patch", "delete"},
	}}})
	s.createForNow(&rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: testenv.SystemNamespace, Name: "core"}},
	})
	testenv.Eventually(s, "RBAC to settle", func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:vela-system:core", ResourceAttributes: &authorizationv1.ResourceAttributes{Resource: "secrets", Verb: "get"},
		}}
		if err := s.env.Client.Create(s.Context(), review); !review.Status.Allowed {
			return fmt.Errorf("it is not allowed: %w", err)
		}
		return nil
	})
	s.requireLacks(s.preflight(0), "on Secrets")
}
