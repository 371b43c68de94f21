package admission

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/internal/plan/audit"
	"mizzen.dev/mizzen/internal/plan/revision"
	"mizzen.dev/mizzen/test/testenv"
)

// mizzen runs the command line as the site's user.
func (s *site) mizzen(t *testing.T, args ...string) (output string, err error) {
	t.Helper()
	var out strings.Builder
	command := cli.NewCommand()
	command.SetArgs(append(args, "--kubeconfig", testenv.Kubeconfig(t, s.config), "-n", s.namespace))
	command.SetOut(&out)
	command.SetErr(&out)
	err = command.ExecuteContext(t.Context())
	return out.String(), err
}

// Its manager leads, and would reconcile the Applications of parallel tests.
func TestWhoDidWhat(t *testing.T) {
	s := newSite(t)
	s.serve(t, env.Config, "--enable-leader-election=false", "--ignore-definition-without-controller-version")
	ann, bob, eve := s.author(t, "ann"), s.author(t, "bob"), s.author(t, "eve")
	grant := func(user, rule string) {
		for _, object := range testenv.Objects(t, fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s}, rules: [%[3]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s}, subjects: [{kind: User, name: %[2]s}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}}`, strings.ToLower(rand.Text()), user, rule)) {
			object.SetNamespace(s.namespace)
			testenv.Must(t, env.Client.Create(t.Context(), object))
		}
	}
	for _, user := range []string{"ann", "bob", "eve"} {
		grant(user, `{apiGroups: [core.oam.dev], resources: ["*"], verbs: ["*"]}`)
	}
	current := &v1beta1.Application{ObjectMeta: s.meta("app")}
	wait := func(what string, holds func() bool) {
		t.Helper()
		testenv.Eventually(t, what, func() error {
			testenv.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(current), current))
			if current.Status.ObservedGeneration != current.Generation || !holds() {
				return fmt.Errorf("it has %+v", current.Status.Conditions)
			}
			return nil
		})
	}
	waitPhase := func(phase v1beta1.Phase) {
		t.Helper()
		wait(string(phase), func() bool { return current.Status.Phase == phase })
	}
	isHeld := func() bool {
		return current.Status.Conditions.Get(v1beta1.ConditionWindowClosed).Status == corev1.ConditionTrue
	}
	run := func(as *site, args ...string) {
		t.Helper()
		testenv.Eventually(t, fmt.Sprint(args), func() error { // a new right takes a moment
			_, err := as.mizzen(t, args...)
			return err
		})
	}
	spec := func(text string) string {
		return `components: [{name: note, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap, data: {text: ` + text + `}}]}}],
  workflow: {steps: [{name: gate, type: suspend}, {name: all, type: deploy, properties: {policies: []}}]}`
	}

	ann.create(t, app(spec("one"))).is(t, expectation{})
	waitPhase(v1beta1.PhaseWorkflowSuspending)
	run(bob, "workflow", "resume", "app")
	waitPhase(v1beta1.PhaseRunning)

	freeze := &extensions.DeliveryWindow{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: extensions.DeliveryWindowSpec{
		Type: extensions.WindowDeny, Until: "2100-01-01T00:00:00Z",
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
	}}
	testenv.Must(t, env.Client.Create(t.Context(), freeze))
	ann.patch(t, app(spec("two"))).is(t, expectation{})
	waitPhase(v1beta1.PhaseWorkflowSuspending)
	run(bob, "workflow", "resume", "app")
	wait("the freeze", isHeld)

	// Every right to Applications is no right to override, or to change the record.
	if _, err := eve.mizzen(t, "override", "app", "--reason", "mine"); err == nil || !strings.Contains(err.Error(), `user "eve" may not override`) {
		t.Fatalf("an override without the verb gives %v", err)
	}
	forged := audit.Log{}.With(audit.Act{Claim: audit.Claim{Verb: audit.Approved}.Stamp("mallory", time.Now()), Verified: true})
	for _, forge := range []func() error{
		func() error {
			current.Annotations[oam.AnnotationAudit] = forged.Annotation()
			return eve.client.Update(t.Context(), current)
		},
		func() error {
			audit.Entry.Set(&current.Status, forged)
			return eve.client.Status().Update(t.Context(), current)
		},
	} {
		testenv.Must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			wait("the freeze", isHeld)
			return forge()
		}))
	}

	grant("bob", `{apiGroups: [extensions.mizzen.dev], resources: [deliverywindows], resourceNames: [`+freeze.Name+`], verbs: [override]}`)
	run(bob, "override", "app", "--reason", "incident 7")
	waitPhase(v1beta1.PhaseRunning)
	run(eve, "rollback", "app", "--now")
	wait("the rollback", func() bool { return revision.IsRolledBack(&current.Status) })

	// The override has ended with this edit.
	ann.patch(t, app(spec("three"))).is(t, expectation{})
	waitPhase(v1beta1.PhaseWorkflowSuspending)
	run(ann, "workflow", "resume", "app")
	wait("the freeze", isHeld)

	history, err := eve.mizzen(t, "history", "app", "-o", "wide")
	testenv.Must(t, err)
	var acts []string
	for _, row := range regexp.MustCompile(`(?m)^\S+Z .*`).FindAllString(history, -1) {
		acts = append(acts, strings.Join(strings.Fields(row)[1:], " "))
	}
	want := []string{
		"1 ann created", "1 bob approved step gate", "2 ann edited the spec", "2 bob approved step gate",
		"2 bob overrode DeliveryWindow " + freeze.Name + ": incident 7", "2 eve rolled back to app-v1, at once", "3 ann edited the spec", "3 ann approved step gate",
	}
	if !slices.Equal(acts, want) {
		t.Errorf("the history is\n%s\nwant %q", history, want)
	}
	for _, message := range []string{"ann edited the spec", "bob approved step gate", "bob overrode", "eve rolled back"} {
		testenv.Eventually(t, "the event "+message, func() error {
			events := &corev1.EventList{}
			testenv.Must(t, env.Client.List(t.Context(), events, client.InNamespace(s.namespace)))
			if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.HasPrefix(e.Message, message) }) {
				return errors.New("there is none")
			}
			return nil
		})
	}
}

func TestAWindowWithAMistakeIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	_, validating := s.configurations()
	env.Update(t, validating, func() {
		h := s.hook("validating", "deliverywindows")
		h.ClientConfig.URL = new("https://" + s.address + "/validating-extensions-mizzen-dev-v1alpha1-deliverywindows")
		h.Rules[0].APIGroups, h.Rules[0].APIVersions = []string{extensions.GroupVersion.Group}, []string{extensions.GroupVersion.Version}
		h.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"site": s.namespace}}
		validating.Webhooks = append(validating.Webhooks, h)
	})
	s.serve(t, env.Config)
	for spec, want := range map[string]string{
		`schedule: "0 18 * * FRI", duration: 62h, timeZone: Europe/Berlin`: "",
		`schedule: "0 18 * *", duration: 62h`:                              "five fields",
		`schedule: "0 18 * * FRI", duration: 62h, timeZone: Berlin`:        "IANA",
		`schedule: "0 18 * * FRI"`:                                         "go together",
		`schedule: "0 18 * * FRI", duration: 3d`:                           "spec.duration",
		`until: "2100-01-01T00:00:00Z", timeZone: UTC`:                     "timeZone is for schedule",
		`clusterSelector: {}`:                                              "give either",
	} {
		object := testenv.Objects(t, fmt.Sprintf(`---
{apiVersion: extensions.mizzen.dev/v1alpha1, kind: DeliveryWindow, metadata: {name: w, labels: {site: %s}}, spec: {type: Deny, %s}}`, s.namespace, spec))[0]
		if err := env.Client.Create(t.Context(), object, client.DryRunAll); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", spec, err, want)
		}
	}
}
