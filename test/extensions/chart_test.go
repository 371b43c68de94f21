package extensions_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/test/testchart"
	"mizzen.dev/mizzen/test/testenv"
)

// The manager has the roles, the webhooks and the arguments of a release with default values.
func TestUnderTheChartsDefaults(t *testing.T) {
	// This manager makes the revisions and schemas of the built-in definitions, which every later one would load.
	t.Cleanup(func() {
		env.DeleteLeftovers(t, []string{testenv.SystemNamespace}, &v1beta1.DefinitionRevision{}, &corev1.ConfigMap{})
	})
	account, args := testchart.InstallDefaults(t, &env)
	proxy, newFleetScene := testenv.NewProxy(t, account), twoMembers(t)
	env.StartManager(t, proxy.Config, append(args, "--state-sync-interval=1s")...)
	testenv.Eventually(t, "admission", func() error {
		return env.Client.Create(t.Context(), newScene(t).note("probe", "one"), client.DryRunAll)
	})
	t.Run("cases", func(t *testing.T) {
		together(t, newHookScene, map[string]func(*hookScene){"hooks": hooksUnderTheChart})
		together(t, newAzureScene, map[string]func(*azureScene){"an external resource": azureUnderTheChart})
		together(t, newFleetScene, map[string]func(*fleetScene){
			"an operator on members, and a move":     aMoveUnderTheChart,
			"an operator on the hub":                 anOperatorOnTheHub,
			"an operator that names its account":     anOperatorWithAnAccount,
			"state is read with the author's rights": stateIsReadAsTheAuthor,
		})
	})
	for _, r := range proxy.Requests() {
		if r.User == "" && r.Code == 403 {
			t.Errorf("the chart's roles lack: %s", r)
		}
	}
}

func hooksUnderTheChart(s *hookScene) {
	s.secret("ca", "ca.crt", string(certificateOf(s.server)))
	extension := s.extension("e", handler("before", beforeApply), handler("mutate", mutate), handler("validate", validate), handler("after", afterHealthy), handler("delete", beforeDelete))
	extension.Spec.ClientConfig.CABundle = nil
	s.register(annotated(extension, "extensions.mizzen.dev/inject-ca-from-secret", s.namespace+"/ca"))
	app := s.run(s.note("app", "one"))
	s.waitHeard("after.e", 1)
	s.remove(app)
	s.expect("the calls", slices.Compact(s.order()), "[before.e mutate.e validate.e after.e delete.e]")
}

func azureUnderTheChart(s *azureScene) {
	s.secret("admin", "password", "hunter2")
	app := s.application("assets", "azure-resource", inShop+`, body: {location: West Europe},
		secretInputs: [{pointer: /properties/password, secretKeyRef: {name: admin, key: password}}],
		outputs: {secretName: out, values: [{key: where, pointer: /location}]}`)
	s.create(app)
	s.waitRunning(app)
	s.waitStored("assets", "hunter2")
	s.waitKey("out", "where", "westeurope")
	s.remove(app)
	s.expect("the account exists", s.arm.has(s.arm.id("assets")), false)
}

func aMoveUnderTheChart(s *fleetScene) {
	s.enrol(s.describe("1s", gardener))
	s.operate(gardenerKey)
	app := s.run(s.shop(s.a))
	s.waitState("an entry", func(status extensions.ApplicationStateStatus) bool { return len(status.Entries) == 1 })
	s.become(app, s.shop(s.b, moving(s.a, s.b, false)))
	s.waitRunning(app)
	s.waitDone(moved)
	env.WaitGone(s, s.installation(s.a))
	s.remove(app)
	env.WaitGone(s, s.installation(s.b))
}

func anOperatorOnTheHub(s *fleetScene) {
	hub, registration := &member{Env: &env, name: oam.LocalCluster}, s.describe("1s", "null")
	registration.Spec.ClusterSelector = nil
	s.enrol(registration)
	app := s.run(s.shop(hub))
	s.waitInstallation(hub, required, objectsExist, healthy, extensions.ReasonSucceeded)
	crd := testenv.Objects(s, string(s.raw("%s", s.crd()).Raw))[0]
	env.WaitFor(s, crd, "its mark", func() bool { return crd.GetAnnotations()["extensions.mizzen.dev/left-by"] != "" })
	s.remove(app)
	env.WaitGone(s, s.installation(hub))
	s.expect("the operator is there", s.hasOperator(hub), false)
}

func anOperatorWithAnAccount(s *fleetScene) {
	registration := s.describe("1s", "null")
	registration.Spec.Install.ServiceAccountName = s.namespace
	s.enrol(registration)
	app := s.shop(s.a)
	s.create(app)
	s.waitCondition(app, v1beta1.ConditionOperatorsReady, v1beta1.ReasonProgressing, "system:serviceaccount:"+testenv.SystemNamespace+":"+s.namespace)
	testenv.Must(s, s.a.Client.Create(s.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: testenv.SystemNamespace, Name: s.namespace}},
	}))
	s.waitRunning(app)
	s.remove(app)
	env.WaitGone(s, s.installation(s.a))
}

// The author may manage Databases on the member, and read none of its Secrets.
func stateIsReadAsTheAuthor(s *fleetScene) {
	for _, object := range []client.Object{
		&rbacv1.Role{ObjectMeta: s.meta("author"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{s.group()}, Resources: []string{"*"}, Verbs: []string{"*"}}}},
		&rbacv1.RoleBinding{ObjectMeta: s.meta("author"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "author"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "author"}}},
	} {
		testenv.Must(s, s.a.Client.Create(s.Context(), object))
	}
	s.enrol(s.describe("1s", gardener))
	s.operate(gardenerKey)
	app := s.run(annotated(s.shop(s.a), oam.AnnotationUsername, "author"))
	s.waitState("a refusal", func(status extensions.ApplicationStateStatus) bool {
		return strings.Contains(status.Conditions.Get(extensions.ConditionStateSaved).Message, `User "author" cannot get resource "secrets"`)
	})
	var copies corev1.SecretList
	testenv.Must(s, env.Client.List(s.Context(), &copies, client.InNamespace(s.namespace)))
	s.expect("Secrets beside the Application", len(copies.Items), 0)
	s.remove(app)
	env.WaitGone(s, s.installation(s.a))
}
