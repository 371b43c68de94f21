package tenancy_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/internal/cli"
	"mizzen.dev/mizzen/internal/cue/evalpool"
	"mizzen.dev/mizzen/test/testenv"
)

func TestMain(m *testing.M) {
	if evalpool.IsChild(os.Args[1:]) { // preflight runs in this process, and starts its evaluators from this binary
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// preflightNamesThem takes the scenes of upgradeCases, before the upgrade.
func preflightNamesThem(t *testing.T, s *site, scenes map[string]*scene) {
	labels := map[string]string{"app.kubernetes.io/name": "mizzen", "helm.sh/chart": "mizzen-0.1.0"}
	controller := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: releaseNamespace, Name: "mizzen", Labels: labels}}
	controller.Spec.Selector, controller.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
	controller.Spec.Template.Spec.Containers = []corev1.Container{{Name: "core", Image: "core", Args: s.args}}
	testenv.Must(t, s.Client.Create(t.Context(), controller))
	preflight := func(args ...string) string {
		var out bytes.Buffer
		root := cli.NewCommand()
		root.SetArgs(append([]string{"preflight", "--kubeconfig=" + testenv.Kubeconfig(t, s.Config)}, args...))
		root.SetOut(&out)
		root.SetErr(&out)
		cli.Execute(t.Context(), root)
		return out.String()
	}

	report := preflight("-n", scenes["a restart waits for an author"].home)
	if !strings.Contains(report, "note: authentication is off") || strings.Contains(report, "no author") {
		t.Errorf("with least privilege turned off outright, the report is:\n%s", report)
	}

	// The earlier chart did not pass the flag.
	s.Update(t, controller, func() {
		controller.Spec.Template.Spec.Containers[0].Args = slices.DeleteFunc(slices.Clone(s.args), func(arg string) bool { return arg == "--least-privilege=false" })
	})
	report = preflight()
	for text, want := range map[string]int{
		"an upgrade of the chart turns least privilege on": 1,
		"at-next-run: it has no author":                    strings.Count(report, "\nApplication "),
		"at-swap: its run has not finished":                1,
		"login is not repaired until it has an author":     1,
	} {
		if got := strings.Count(report, text); got != want || got == 0 {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, report)
		}
	}
}
